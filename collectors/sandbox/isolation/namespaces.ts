// What every level with mounts of its own shares. Only the program that makes the mounts differs.
import { mkdirSync } from "node:fs";
import { collectorCode, placeholderFile } from "@/collectors/linux/built-files";
import { linkStatus } from "@/collectors/linux/origin";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { isWithin, PathSet } from "@/lib/text/path-map";
import { blockedInWritableGaps, landlockPlan, oldLandlockGaps } from "./landlock";
import type { Isolation, IsolationRequest } from "./level";
import { placeholdersOf, planMounts, type MountPlan } from "./mounts";
import { planView, type View } from "./view";

/** One step in building the job's files, on top of a read-only copy of the host's mounts. */
export type Mount =
  /** `if-present` is read-only, and is left out if its source has gone. */
  | { type: "writable" | "read-only" | "if-present" | "device"; path: string; source: string }
  /** An empty file system, which stays writable only until the steps are done. */
  | { type: "empty"; path: string }
  | { type: "folder"; path: string }
  | { type: "link"; path: string; target: string }
  /** The job's own `/dev` and `/proc`. */
  | { type: "private" };

/** A program that runs a command in new mount, PID and IPC namespaces. */
export interface Jailer {
  /** The command that the launcher's is added to. */
  wrap(mounts: Mount[]): string[];
  /** Making a mount read-only also does so to every mount below it. */
  isRecursive: boolean;
  /** By default it can put a mask over any file. */
  canMask?(path: string): boolean;
}

const NO_LANDLOCK: Degradation = {
  id: "no_landlock",
  message:
    "Without Landlock only mounts stand behind the gate, and a job that races it could get round them.",
};

const same = (type: "writable" | "if-present" | "device", path: string): Mount => ({
  type,
  path,
  source: path,
});

function maskFor(path: string, holes: PathSet, own: PathSet): Mount[] {
  const empty = placeholderFile();
  if (!linkStatus(path)?.isDirectory()) return [{ type: "read-only", path, source: empty }];
  const placeholders = (own.hasBelow(path) ? [] : placeholdersOf(path, holes)).map((entry): Mount =>
    entry.type === "folder"
      ? { type: "folder", path: entry.path }
      : { type: "link", path: entry.path, target: empty },
  );
  return [{ type: "empty", path }, ...placeholders];
}

function layerMounts({ layers, own }: MountPlan, canMask: (path: string) => boolean): Mount[] {
  const shown = [...layers].flatMap(([path, view]) => (view === "masked" ? [] : path));
  return [...layers].flatMap(([path, view]) => {
    if (view !== "masked") return same(view === "writable" ? "writable" : "if-present", path);
    return canMask(path) ? maskFor(path, new PathSet(shown.filter((hole) => isWithin(hole, path))), own) : [];
  });
}

function viewMounts({ privateTemporary, emptied, shown, folders, links }: View, root: string): Mount[] {
  for (const folder of privateTemporary.folders) mkdirSync(root + folder, { recursive: true, mode: 0o700 });
  // Outermost first, since /var may be emptied and /var/tmp lies in it.
  const replaced = [...privateTemporary.folders, ...emptied].sort((a, b) => a.length - b.length);
  return [
    ...replaced.map((path): Mount =>
      emptied.includes(path) ? { type: "empty", path } : { type: "writable", path, source: root + path },
    ),
    ...folders.map((path): Mount => ({ type: "folder", path })),
    ...links.map((link): Mount => ({ type: "link", ...link })),
    ...shown.map((path) => same("if-present", path)),
  ];
}

/** The job sees the host's folders where the host has them, so the gate's paths and the job's agree. */
export function inNamespaces(
  request: IsolationRequest,
  { wrap, isRecursive, canMask = () => true }: Jailer,
): Isolation {
  const { machine } = request;
  // The launcher has yet to start in there, so it must still find itself.
  const needed = collectorCode();
  const plan = planMounts(request, [...needed, process.cwd()]);
  const view = planView(request, { writable: plan.writable, needed, emptiesAll: !!machine.noLandlock });
  const wrapper = wrap([
    ...viewMounts(view, request.root),
    ...plan.writable.map((path) => same("writable", path)),
    { type: "private" },
    ...plan.devices.map((path) => same("device", path)),
    ...layerMounts(plan, canMask),
  ]);
  const { privateTemporary } = view;
  return {
    confines: true,
    wrapper,
    landlock: machine.noLandlock ? undefined : landlockPlan(request, plan.widened, privateTemporary.folders),
    privateTemporary,
    namespaces: true,
    hasExactMounts: plan.isExact && isRecursive,
    degradations: [
      ...(machine.noLandlock ? [NO_LANDLOCK] : oldLandlockGaps(machine.landlockAbi)),
      ...blockedInWritableGaps(request, (path) => plan.isMasked(path) && canMask(path)),
      ...plan.degradations,
    ],
  };
}
