import { dirname } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { DEVICE_FOLDER, type FileZones, type Zone } from "@/lib/policy/file-zones";
import { isWithin, PathSet } from "@/lib/text/path-map";

/** Never granted for the sake of a file that is missing in them. */
export const KERNEL_FOLDERS = [DEVICE_FOLDER, "/proc", "/sys"];

/** A path that an exception lets the job make. The kernel knows only files that exist, so it can only grant `folder`. */
export interface AwaitedPath {
  path: string;
  /** The nearest folder above it that exists. */
  folder: string;
}

/** What exceptions ask of the kernel, as real paths. None lies in the collector's own files. */
export interface ExceptionGrants {
  readable: string[];
  writable: string[];
  awaited: AwaitedPath[];
}

/** Without the patterns, which the kernel cannot hold. What they matched is among the paths. */
export const pathsOf = (...zones: Zone[][]): string[] => [
  ...new Set(zones.flat().flatMap(({ path, glob }) => (glob ? [] : path))),
];

export function nearestExisting(path: string): string {
  return path === "/" || linkStatus(path) ? path : nearestExisting(dirname(path));
}

/** Exists, and is reached by no link. */
export function isReal(path: string): boolean {
  return linkStatus(path)?.isSymbolicLink() === false && realPath(path) === path;
}

export function exceptionGrants(zones: FileZones): ExceptionGrants {
  const hidden = new PathSet(pathsOf(zones.hidden));
  const sealed = new PathSet(pathsOf(zones.sealed));
  const reads = pathsOf(zones.exceptedReads).filter((path) => !hidden.covers(path));
  const writes = pathsOf(zones.exceptedWrites).filter((path) => !hidden.covers(path) && !sealed.covers(path));
  const writable = writes.filter(isReal);
  const granted = new PathSet(writable);
  const awaited = writes
    .filter((path) => !granted.covers(path) && !linkStatus(path))
    .map((path) => ({ path, folder: nearestExisting(path) }))
    .filter(({ folder }) => isReal(folder) && linkStatus(folder)?.isDirectory());
  return { readable: reads.filter(isReal), writable, awaited };
}

/**
 * Decides which folders the kernel grants whole, while the gate keeps the job to the awaited path.
 * `isOpen`: the job may write there anyway. `isSafe`: the grant would lay nothing blocked or hidden open.
 */
export function grantFolders(
  awaited: AwaitedPath[],
  level: { hasGate: boolean; isOpen(folder: string): boolean; isSafe(folder: string): boolean },
): { folders: string[]; degradations: Degradation[] } {
  const needy = awaited.filter(({ folder }) => !level.isOpen(folder));
  const folders = new Set(needy.map(({ folder }) => folder));
  for (const folder of folders) {
    const isKernels = folder === "/" || KERNEL_FOLDERS.some((each) => isWithin(folder, each));
    if (isKernels || !level.hasGate || !level.isSafe(folder)) folders.delete(folder);
  }
  const report = (id: string, isGranted: boolean, consequence: (folder: string) => string): Degradation[] => {
    const [first, ...others] = needy.filter(({ folder }) => folders.has(folder) === isGranted);
    if (!first) return [];
    const more = others.length > 0 ? ` The same goes for ${others.length} more.` : "";
    const message = `An exception allows writing ${first.path}, which does not exist yet. ${consequence(first.folder)}${more}`;
    return [{ id, message }];
  };
  const degradations = [
    ...report(
      "exception_widened",
      true,
      (folder) =>
        `So the kernel grants all of ${folder}, and only the gate, which a job can race, keeps it narrow.`,
    ),
    ...report(
      "exception_unmet",
      false,
      (folder) =>
        `The job cannot make it, because granting ${folder} would lay too much open. Create it before the run.`,
    ),
  ];
  return { folders: [...folders], degradations };
}
