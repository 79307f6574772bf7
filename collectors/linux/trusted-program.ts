import { isWithin } from "@/lib/text/path-map";
import { findProgram } from "./find-program";
import { realPath } from "./second-names";

/** Finds a program that will run outside the sandbox. Skips folders where an earlier job could have planted one. */
export function findTrustedProgram(
  name: string,
  writable: readonly string[],
  searchPath = process.env.PATH ?? "/usr/bin:/bin",
): string | undefined {
  const isTrusted = (path: string): boolean =>
    !writable.some(
      (folder) => folder !== "/" && (isWithin(path, folder) || isWithin(realPath(path), folder)),
    );
  const folders = searchPath.split(":").filter((folder) => folder.startsWith("/"));
  return folders.flatMap((folder) => findProgram(name, folder) ?? []).find(isTrusted);
}
