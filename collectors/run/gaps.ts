import type { FileZones } from "@/lib/policy/file-zones";
import { PathSet } from "@/lib/policy/path-map";
import type { Degradation } from "../events/referee";
import type { Machine } from "../isolation/level";
import { MAX_FOLDERS_SEARCHED } from "../protection/find-protected";
import { linkStatus } from "../protection/origin";
import type { ProtectedFiles } from "../protection/protected-files";

export function tracingGaps({ noTracing, noBorrowing }: Machine, enforcing: boolean): Degradation[] {
  if (noTracing) {
    const consequence = enforcing
      ? "Denied attempts go unrecorded, the job has no sockets at all, and files' metadata and protected paths are not guarded."
      : "Only what sampling /proc catches is recorded.";
    return [{ id: "no_gate", message: `There is no gate, because ${noTracing}. ${consequence}` }];
  }
  if (!noBorrowing || !enforcing) return [];
  const message = `A job that races the gate could reach an address other than the one judged: ${noBorrowing}.`;
  return [{ id: "network_race", message }];
}

/** What no level can close. */
export function fileGaps(
  { writable }: FileZones,
  hardLinks: Record<string, string>,
  files: ProtectedFiles,
): Degradation[] {
  const gaps: Degradation[] = [];
  const [linked] = Object.values(hardLinks);
  if (linked) {
    gaps.push({
      id: "hard_link",
      message: `${linked} has a second name, under which only the gate blocks it.`,
    });
  }
  if (!files.found.complete) {
    const message = `Only the gate guards protected paths beyond the first ${MAX_FOLDERS_SEARCHED} writable folders.`;
    gaps.push({ id: "protected_search", message });
  }
  // The kernel grants folders, not names, so one that is missing now stays out of reach.
  const present = new PathSet(writable.map(({ path }) => path).filter(linkStatus));
  const missing = writable.filter(
    ({ path, rule }) => rule === "fs_writes.allowed_prefixes" && !present.covers(path),
  );
  if (missing.length > 0) {
    const names = [...new Set(missing.map(({ entry }) => entry))].join(", ");
    gaps.push({
      id: "missing_folder",
      message: `The policy allows writing to ${names}, which must exist before the run.`,
    });
  }
  return gaps;
}
