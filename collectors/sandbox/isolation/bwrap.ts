import { mkdirSync, statSync } from "node:fs";
import { collectorCode, placeholderFile } from "@/collectors/linux/built-files";
import { S_ISUID } from "@/collectors/linux/constants";
import { linkStatus } from "@/collectors/linux/origin";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { DEVICE_FOLDER } from "@/lib/policy/file-zones";
import { isWithin, PathSet } from "@/lib/text/path-map";
import { blockedInWritableGaps, landlockPlan, oldLandlockGaps } from "./landlock";
import type { Isolation, IsolationRequest, Level, Machine } from "./level";
import { placeholdersOf, planMounts, type MountPlan } from "./mounts";
import { planView, type View } from "./view";

const SYSTEMS_BWRAP = "/usr/bin/bwrap";

/** The job sees the host's folders where the host has them, so the gate's paths and the job's agree. */
const BASE = ["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--ro-bind", "/", "/"];
const PRIVATE_FOLDERS = ["--dev", DEVICE_FOLDER, "--proc", "/proc"];

const NO_LANDLOCK: Degradation = {
  id: "no_landlock",
  message:
    "Without Landlock only mounts stand behind the gate, and a job that races it could get round them.",
};

function maskFor(path: string, holes: PathSet, own: PathSet): string[] {
  const empty = placeholderFile();
  if (!linkStatus(path)?.isDirectory()) return ["--ro-bind", empty, path];
  const placeholders = (own.hasBelow(path) ? [] : placeholdersOf(path, holes)).flatMap((entry) =>
    entry.type === "folder" ? ["--dir", entry.path] : ["--symlink", empty, entry.path],
  );
  return ["--tmpfs", path, ...placeholders];
}

function layerArguments({ layers, own }: MountPlan): string[] {
  const shown = [...layers].flatMap(([path, view]) => (view === "masked" ? [] : path));
  const mounts = [...layers].flatMap(([path, view]) => {
    if (view !== "masked") return [view === "writable" ? "--bind" : "--ro-bind-try", path, path];
    return maskFor(path, new PathSet(shown.filter((hole) => isWithin(hole, path))), own);
  });
  // Last, because what an exception shows through a mask needs a place made for it there.
  const masks = [...layers].filter(([path, view]) => view === "masked" && linkStatus(path)?.isDirectory());
  return [...mounts, ...masks.flatMap(([path]) => ["--remount-ro", path])];
}

function viewArguments({ privateTemporary, emptied, shown, folders, links }: View, root: string): string[] {
  for (const folder of privateTemporary.folders) mkdirSync(root + folder, { recursive: true, mode: 0o700 });
  // Outermost first, since /var may be emptied and /var/tmp lies in it.
  const replaced = [...privateTemporary.folders, ...emptied].sort((a, b) => a.length - b.length);
  return [
    ...replaced.flatMap((path) =>
      emptied.includes(path) ? ["--tmpfs", path] : ["--bind", root + path, path],
    ),
    ...folders.flatMap((path) => ["--dir", path]),
    ...links.flatMap(({ path, target }) => ["--symlink", target, path]),
    ...shown.flatMap((path) => ["--ro-bind-try", path, path]),
  ];
}

function applyBwrap(program: string, request: IsolationRequest): Isolation {
  const { machine } = request;
  // The launcher has yet to start in there, so it must still find itself.
  const needed = collectorCode();
  const plan = planMounts(request, [...needed, process.cwd()]);
  const view = planView(request, { writable: plan.writable, needed, emptiesAll: !!machine.noLandlock });
  const wrapper = [
    program,
    ...BASE,
    ...viewArguments(view, request.root),
    ...plan.writable.flatMap((path) => ["--bind", path, path]),
    ...PRIVATE_FOLDERS,
    ...plan.devices.flatMap((path) => ["--dev-bind", path, path]),
    ...layerArguments(plan),
    ...view.emptied.flatMap((path) => (plan.layers.has(path) ? [] : ["--remount-ro", path])),
    ...["--chdir", process.cwd(), "--"],
  ];
  const { privateTemporary } = view;
  return {
    confines: true,
    wrapper,
    landlock: machine.noLandlock ? undefined : landlockPlan(request, plan.widened, privateTemporary.folders),
    privateTemporary,
    namespaces: true,
    hasExactMounts: plan.isExact,
    degradations: [
      ...(machine.noLandlock ? [NO_LANDLOCK] : oldLandlockGaps(machine.landlockAbi)),
      ...blockedInWritableGaps(request, plan.isMasked),
      ...plan.degradations,
    ],
  };
}

async function startTrial(program: string): Promise<() => string | undefined> {
  const { tryCommand } = await import("@/collectors/linux/try-command");
  return tryCommand([program, ...BASE, ...PRIVATE_FOLDERS, "--", "/bin/sh", "-c", ":"]);
}

let earlyTrial: (() => string | undefined) | undefined;

/** Lets the trial of the system's bubblewrap run beside the rest of a run's preparation. */
export async function startTrialEarly(machine: Machine): Promise<void> {
  if (!machine.noKernelAccess && linkStatus(SYSTEMS_BWRAP)) earlyTrial = await startTrial(SYSTEMS_BWRAP);
}

async function tryOut(program: string): Promise<string | undefined> {
  const early = earlyTrial;
  earlyTrial = undefined;
  const earlyComplaint = early?.();
  const complaint = early && program === SYSTEMS_BWRAP ? earlyComplaint : (await startTrial(program))();
  return complaint === undefined
    ? undefined
    : complaint.split("\n")[0]?.replace(/\.$/, "") || `${program} failed`;
}

export const BWRAP: Level = {
  async probe(machine, writable) {
    if (machine.noKernelAccess) return machine.noKernelAccess;
    const program = findTrustedProgram("bwrap", writable);
    if (!program) return "bubblewrap is not installed";
    if (statSync(program).mode & S_ISUID && process.getuid?.() !== 0) {
      return `${program} is set-user-ID, which a traced program cannot be`;
    }
    return (await tryOut(program)) ?? ((request) => applyBwrap(program, request));
  },
};
