import { existsSync } from "node:fs";
import { realFolder } from "@/collectors/addons/workspace/bounds";
import { cleanUp } from "@/collectors/addons/workspace/cleanup";
import { runningJobs, setPaused } from "@/collectors/addons/workspace/jobs";
import { Pace } from "@/collectors/addons/workspace/pace";
import { createWorkspace, restoreSnapshot } from "@/collectors/addons/workspace/restore";
import { gapsOf, takeSnapshot } from "@/collectors/addons/workspace/snapshot";
import { Store } from "@/collectors/addons/workspace/store";
import { withProgress } from "@/collectors/addons/workspace/terminal-progress";
import type { PathProblem, Snapshot } from "@/collectors/addons/workspace/types";
import type { RunningJob } from "@/collectors/backends/job-registration";
import { findScratch } from "@/collectors/sandbox/view/host-facts";
import { UserError } from "@/lib/node/system/errors";
import { tell } from "@/lib/node/system/output";
import { clearProgress } from "@/lib/node/system/progress";
import { counted } from "@/lib/text/counted";
import { formatSize } from "@/lib/text/sizes";
import { parseDuration } from "../flag-values";
import { changeLines, jobLine, print, printJson, shown, sizeOf, snapshotLines } from "./show";

const MAX_PROBLEMS_SHOWN = 20;

interface Flags {
  json?: boolean;
  label?: string;
}

const paced = <T>(work: (pace: Pace) => Promise<T>): Promise<T> =>
  withProgress((options) => work(new Pace(options)));

function report(lead: string, problems: PathProblem[]): void {
  for (const { path, message } of problems.slice(0, MAX_PROBLEMS_SHOWN))
    tell(`${lead} ${shown(path)}: ${message}.`);
  if (problems.length > MAX_PROBLEMS_SHOWN)
    tell(`${lead} ${counted(problems.length - MAX_PROBLEMS_SHOWN, "other path")}.`);
  if (problems.length > 0) process.exitCode = 1;
}

/** The id alone goes to stdout, for `id=$(...)`. */
function announce(verb: string, snapshot: Snapshot, { json }: Flags): void {
  if (json) return printJson(snapshot);
  tell(
    `${verb} ${sizeOf(snapshot)}${snapshot.folder === null ? "" : ` as a snapshot of ${snapshot.folder}`}.`,
  );
  print([snapshot.id]);
}

export async function create(given: string, flags: Flags & { from?: string }): Promise<void> {
  const store = Store.open();
  const request = {
    folder: realFolder(given),
    label: flags.label,
    from: flags.from === undefined ? undefined : store.find(flags.from),
  };
  const { snapshot, problems } = await paced((pace) => createWorkspace(store, request, pace));
  report("Could not unpack", problems);
  if (snapshot.left_out > 0) report("The snapshot lacks", gapsOf(store.listing(snapshot)));
  announce("Saved", snapshot, flags);
}

export async function snapshot(given: string | undefined, flags: Flags): Promise<void> {
  const folder = given === undefined ? findScratch(undefined) : realFolder(given);
  if (!folder) throw new UserError(`To snapshot all of ${process.cwd()}, name it.`);
  const request = { folder, reason: "manual", label: flags.label } as const;
  const taken = await paced((pace) => takeSnapshot(Store.open(), request, pace));
  if (taken.snapshot.left_out > 0) report("The snapshot lacks", gapsOf(taken.listing));
  announce("Saved", taken.snapshot, flags);
}

export async function list(
  given: string | undefined,
  { all = false, json }: Flags & { all?: boolean },
): Promise<void> {
  const folder = realFolder(given ?? ".");
  const isListed = (each: Snapshot | RunningJob): boolean => all || each.folder === folder;
  const [snapshots, jobs] = [
    Store.open().snapshots().filter(isListed),
    (await runningJobs()).filter(isListed),
  ];
  if (json) return printJson({ snapshots, jobs });
  const none = all
    ? "There are no snapshots."
    : `${folder} has no snapshots. --all lists those of other folders.`;
  print([...(snapshots.length > 0 ? snapshotLines(snapshots, all) : [none]), ...jobs.map(jobLine)]);
}

export async function diff(
  first = ".",
  second: string | undefined,
  { json, patch }: Flags & { patch?: boolean },
): Promise<void> {
  const { diffSnapshots, latestSnapshot } = await import("@/collectors/addons/workspace/diff");
  const store = Store.open();
  const isFolder = !/^[0-9a-f]{12}$/.test(first) && existsSync(first);
  const from = isFolder ? latestSnapshot(store, realFolder(first)) : store.find(first);
  const to = second === undefined ? undefined : store.find(second);
  const changes = await paced((pace) => diffSnapshots(store, { from, to, patch }, pace));
  if (json) printJson(changes);
  else if (changes.length > 0) print(changes.flatMap(changeLines));
  else tell(`Nothing differs from snapshot ${from.id}.`);
  process.exitCode = changes.length > 0 ? 1 : 0;
}

export async function restore(id: string, { json }: Flags): Promise<void> {
  const store = Store.open();
  const wanted = store.find(id);
  const onSaved = (undo: Snapshot): void => {
    clearProgress();
    tell(`To undo this: sandbox-audit workspace restore ${undo.id}`);
  };
  const restored = await paced((pace) => restoreSnapshot(store, wanted, pace, { onSaved }));
  report("Could not restore", restored.problems);
  const but = restored.problems.length > 0 ? `, but for ${counted(restored.problems.length, "path")}` : "";
  if (json) printJson(restored);
  else print([`Restored ${wanted.folder} to snapshot ${wanted.id}${but}.`]);
}

export async function pause(paused: boolean, given = "."): Promise<void> {
  const folder = realFolder(given);
  const matches = (job: RunningJob): boolean =>
    job.folder === folder || job.run_id === given || job.analysis_id === given;
  const jobs = await setPaused(
    matches,
    paused,
    existsSync(given) ? `in ${folder}` : `as the run or analysis ${given}`,
  );
  print(jobs.map(jobLine));
  for (const { run_id, traced } of jobs) {
    if (paused && !traced)
      tell(
        `Run ${run_id} has no gate, so it is stopped by signals, and could have arranged to be continued.`,
      );
  }
}

export async function cleanup(
  flags: Flags & { olderThan: string; quarantined?: boolean; dryRun?: boolean },
): Promise<void> {
  const olderThanMs = flags.olderThan === "0" ? 0 : parseDuration("--older-than", flags.olderThan, Infinity);
  const cleaned = await paced((pace) => cleanUp(Store.open(), { ...flags, olderThanMs }, pace));
  if (flags.json) return printJson(cleaned);
  const { removed, spared, freed_bytes } = cleaned;
  print([
    ...(flags.dryRun && removed.length > 0 ? snapshotLines(removed, true) : []),
    `${flags.dryRun ? "Would remove" : "Removed"} ${counted(removed.length, "snapshot")}, freeing ${formatSize(freed_bytes)}B.`,
    ...(spared.length > 0
      ? [`Spared ${counted(spared.length, "snapshot")} of runs that are quarantined or still going.`]
      : []),
  ]);
}

export async function exportTo(id: string, file: string): Promise<void> {
  const { exportSnapshot } = await import("@/collectors/addons/workspace/archive");
  const store = Store.open();
  const chosen = store.find(id);
  await paced((pace) => exportSnapshot(store, chosen, file, pace));
  print([`Exported ${sizeOf(chosen)} to ${file}. Nothing in it is redacted.`]);
}

export async function importFrom(file: string, given: string | undefined, flags: Flags): Promise<void> {
  const { importSnapshot } = await import("@/collectors/addons/workspace/archive");
  const folder = given === undefined ? null : realFolder(given);
  announce("Imported", await paced((pace) => importSnapshot(Store.open(), file, folder, pace)), flags);
}
