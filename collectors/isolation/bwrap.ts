import { statSync } from "node:fs";
import { DEVICE_FOLDER, type Zone } from "@/lib/policy/file-zones";
import { isWithin } from "@/lib/policy/path-map";
import { builtFile, placeholderFile } from "../built-files";
import type { Degradation } from "../events/referee";
import { hasRawBytes } from "../kernel/byte-strings";
import { listFolder } from "../protection/list-folder";
import { linkStatus } from "../protection/origin";
import { realPath } from "../protection/second-names";
import { findTrustedProgram } from "../protection/trusted-program";
import { blockedInWritableGaps, landlockPlan, oldLandlockGaps } from "./landlock";
import type { Isolation, IsolationRequest, Level } from "./level";

/** Each mount costs start-up time. Any further protected paths are guarded as they are without mounts. */
const MAX_READ_ONLY_MOUNTS = 300;
const MAX_PLACEHOLDERS = 50;
const SET_USER_ID = 0o4000;

/** The job sees the host's folders where the host has them, so the gate's paths and the job's agree. */
const BASE = ["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--ro-bind", "/", "/"];
const PRIVATE_FOLDERS = ["--dev", DEVICE_FOLDER, "--proc", "/proc"];

const NO_LANDLOCK: Degradation = {
  id: "no_landlock",
  message:
    "Without Landlock only mounts stand behind the gate, and a job that races it could get round them.",
};

/** Those that exist and are no links, outermost first. */
function mountable(paths: readonly string[]): string[] {
  return [...new Set(paths)]
    .filter((path) => linkStatus(path) && realPath(path) === path && !hasRawBytes(path))
    .sort();
}

function outermost(paths: string[]): string[] {
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
}

const pathsOf = (zones: readonly Zone[]): string[] => zones.map(({ path }) => path);

/**
 * Covers a blocked path, but leaves its names in place as empty files. `cp`, and most scripts, look before
 * they open: were the key not there, they would never make the attempt that a reviewer needs to see.
 */
function maskFor(path: string): string[] {
  const empty = placeholderFile();
  if (!linkStatus(path)?.isDirectory()) return ["--ro-bind", empty, path];
  const entries = listFolder(path);
  for (const entry of entries) {
    if (entry.type === "folder" && entries.length < MAX_PLACEHOLDERS)
      entries.push(...listFolder(entry.path).slice(0, MAX_PLACEHOLDERS));
  }
  const placeholders = entries
    .slice(0, MAX_PLACEHOLDERS)
    .filter((entry) => !hasRawBytes(entry.path))
    .flatMap((entry) => (entry.type === "folder" ? ["--dir", entry.path] : ["--symlink", empty, entry.path]));
  return ["--tmpfs", path, ...placeholders, "--remount-ro", path];
}

function applyBwrap(program: string, request: IsolationRequest): Isolation {
  const { zones, machine } = request;
  const chosen = (list: Zone[]): Zone[] =>
    list.filter(({ rule }) => rule !== "stdio" && rule !== "common_device");
  const isDevice = (path: string): boolean => isWithin(path, DEVICE_FOLDER);
  const devices = outermost(mountable(pathsOf(chosen(zones.readable)).filter(isDevice)));
  const writable = outermost(mountable(pathsOf(chosen(zones.writable)).filter((path) => !isDevice(path))));
  const meetsWritable = (path: string): boolean =>
    [...writable, ...devices].some((folder) => isWithin(path, folder) || isWithin(folder, path));

  const readOnly = mountable([...request.protectedPaths, ...pathsOf([...zones.readOnly, ...zones.sealed])])
    .filter(meetsWritable)
    .slice(0, MAX_READ_ONLY_MOUNTS);
  // The launcher has yet to start in there, so it must still find itself.
  const needed = [process.execPath, builtFile("."), process.cwd()];
  const masked = outermost(mountable(pathsOf([...zones.unreadable, ...zones.hidden]))).filter(
    (path) => !isWithin(path, "/proc") && !needed.some((each) => isWithin(each, path)),
  );

  const wrapper = [
    program,
    ...BASE,
    ...writable.flatMap((path) => ["--bind", path, path]),
    ...PRIVATE_FOLDERS,
    ...devices.flatMap((path) => ["--dev-bind", path, path]),
    ...readOnly.flatMap((path) => ["--ro-bind-try", path, path]),
    ...masked.flatMap(maskFor),
    ...["--chdir", process.cwd(), "--"],
  ];
  return {
    confines: true,
    wrapper,
    landlock: machine.noLandlock ? undefined : landlockPlan(request),
    namespaces: true,
    degradations: [
      ...(machine.noLandlock ? [NO_LANDLOCK] : oldLandlockGaps(machine.landlockAbi)),
      ...blockedInWritableGaps(request, masked),
    ],
  };
}

async function tryOut(program: string): Promise<string | undefined> {
  const { tryCommand } = await import("../kernel/try-command");
  const complaint = tryCommand([program, ...BASE, ...PRIVATE_FOLDERS, "--", "/bin/sh", "-c", ":"]);
  return complaint === undefined
    ? undefined
    : complaint.split("\n")[0]?.replace(/\.$/, "") || `${program} failed`;
}

export const BWRAP: Level = {
  async probe(machine, writable) {
    if (machine.noKernelAccess) return machine.noKernelAccess;
    const program = findTrustedProgram("bwrap", writable);
    if (!program) return "bubblewrap is not installed";
    if (statSync(program).mode & SET_USER_ID && process.getuid?.() !== 0) {
      return `${program} is set-user-ID, which a traced program cannot be`;
    }
    return (await tryOut(program)) ?? ((request) => applyBwrap(program, request));
  },
};
