import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { collectorFolders } from "@/collectors/delivery/hidden-folders";
import { decodeBytes, hasRawBytes } from "@/collectors/linux/byte-strings";
import { realPath } from "@/collectors/linux/second-names";
import { UserError } from "@/lib/node/system/errors";
import { whyNoFolder } from "@/lib/node/system/why-no-folder";
import { isWithin } from "@/lib/text/path-map";

const MOUNT_POINT_FIELD = 4;

export type Foreign = Map<string, "own" | "mount">;

export function realFolder(given: string): string {
  const folder = realPath(resolve(given));
  if (hasRawBytes(folder)) throw new UserError(`The name of the folder ${given} is not UTF-8.`);
  return folder;
}

export function checkPlace(folder: string): void {
  if (folder === "/") throw new UserError("The root folder cannot be a workspace.");
  if (collectorFolders().some((own) => isWithin(folder, own)))
    throw new UserError(`${folder} belongs to the collector, and cannot be a workspace.`);
}

export function checkFolder(folder: string): void {
  checkPlace(folder);
  const fault = whyNoFolder(folder);
  if (fault) throw new UserError(`${folder} ${fault}.`);
}

function mountPoints(): string[] {
  return decodeBytes(readFileSync("/proc/self/mountinfo"))
    .split("\n")
    .flatMap((line) => line.split(" ")[MOUNT_POINT_FIELD] ?? [])
    .map((path) =>
      path.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))),
    );
}

/** What lies in a folder without being part of it, by relative path. It is neither saved nor restored. */
export function foreignPaths(folder: string, alsoOwn: string[] = []): Foreign {
  const inside = (paths: string[]): string[] =>
    paths.filter((path) => path !== folder && isWithin(path, folder)).map((path) => relative(folder, path));
  return new Map([
    ...inside(mountPoints()).map((path) => [path, "mount"] as const),
    ...inside([...collectorFolders(), ...alsoOwn]).map((path) => [path, "own"] as const),
  ]);
}
