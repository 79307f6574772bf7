import { statSync } from "node:fs";
import { S_ISUID } from "@/collectors/linux/constants";
import { linkStatus } from "@/collectors/linux/origin";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";
import { DEVICE_FOLDER } from "@/lib/policy/file-zones";
import type { Level, Machine } from "./level";
import { inNamespaces, type Mount } from "./namespaces";

const SYSTEMS_BWRAP = "/usr/bin/bwrap";

const BASE = ["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--ro-bind", "/", "/"];
const PRIVATE_FOLDERS = ["--dev", DEVICE_FOLDER, "--proc", "/proc"];
const BINDS = {
  writable: "--bind",
  "read-only": "--ro-bind",
  "if-present": "--ro-bind-try",
  device: "--dev-bind",
};

function argumentsFor(mount: Mount): string[] {
  switch (mount.type) {
    case "private":
      return PRIVATE_FOLDERS;
    case "empty":
      return ["--tmpfs", mount.path];
    case "folder":
      return ["--dir", mount.path];
    case "link":
      return ["--symlink", mount.target, mount.path];
    default:
      return [BINDS[mount.type], mount.source, mount.path];
  }
}

function bwrapCommand(program: string, mounts: Mount[]): string[] {
  const topmost = new Map(
    mounts.flatMap((mount) =>
      "source" in mount || mount.type === "empty" ? [[mount.path, mount.type]] : [],
    ),
  );
  // Last, because what is shown inside an empty folder needs a place made for it there.
  const sealing = [...topmost].flatMap(([path, type]) => (type === "empty" ? ["--remount-ro", path] : []));
  return [program, ...BASE, ...mounts.flatMap(argumentsFor), ...sealing, "--chdir", process.cwd(), "--"];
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
    return (
      (await tryOut(program)) ??
      ((request) =>
        inNamespaces(request, { wrap: (mounts) => bwrapCommand(program, mounts), isRecursive: true }))
    );
  },
};
