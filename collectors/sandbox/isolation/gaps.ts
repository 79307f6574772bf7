import { linkStatus } from "@/collectors/linux/origin";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { WRITE_GRANT_RULES, type FileZones } from "@/lib/policy/file-zones";
import { PathSet } from "@/lib/text/path-map";
import { pathsOf } from "../protection/exception-grants";
import { MAX_FOLDERS_SEARCHED } from "../protection/find-protected";
import type { Machine } from "./level";

export function tracingGaps({ noTracing, noBorrowing }: Machine, enforcing: boolean): Degradation[] {
  if (noTracing) {
    const consequence = enforcing
      ? "Denied attempts go unrecorded, the job has no sockets at all, and files' metadata and protected paths are not guarded."
      : "Only what sampling /proc catches is recorded.";
    return [{ id: "no_gate", message: `There is no gate, because ${noTracing}. ${consequence}` }];
  }
  if (!noBorrowing || !enforcing) return [];
  const message = `A job that races the gate could reach an address other than the one judged: ${noBorrowing}. In Docker, --cap-add SYS_PTRACE allows it.`;
  return [{ id: "network_race", message }];
}

/** What no level can close. */
export function fileGaps(hardLinks: Record<string, string>, isSearchComplete: boolean): Degradation[] {
  const gaps: Degradation[] = [];
  const [linked] = Object.values(hardLinks);
  if (linked) {
    gaps.push({
      id: "hard_link",
      message: `${linked} has a second name, under which only the gate blocks it.`,
    });
  }
  if (!isSearchComplete) {
    const message = `Only the gate guards protected paths beyond the first ${MAX_FOLDERS_SEARCHED} writable folders.`;
    gaps.push({ id: "protected_search", message });
  }
  return gaps;
}

/** For where the gate cannot write for the job. The kernel grants only what exists when the run starts. */
export function missingFolderGaps({ writable }: FileZones): Degradation[] {
  const present = new PathSet(pathsOf(writable).filter(linkStatus));
  const missing = writable.filter(
    ({ path, rule }) => WRITE_GRANT_RULES.includes(rule) && !present.covers(path),
  );
  if (missing.length === 0) return [];
  const names = [...new Set(missing.map(({ entry }) => entry))].join(", ");
  return [
    {
      id: "missing_folder",
      message: `The job may write to ${names}, but here only to what exists before the run.`,
    },
  ];
}
