import { portablePath } from "@/lib/policy/portable-path";
import type { RunExample } from "./report";
import type { ReplayedRun } from "./stored";

const MAX_TARGET_LENGTH = 1000;

/** A target as a policy would write it, so that it is the same in every user's runs. */
export function shownTarget(
  target: string,
  { home = null, scratch = null }: Pick<ReplayedRun, "home" | "scratch">,
): string {
  const shown = portablePath(target, { home, scratch });
  return shown.length > MAX_TARGET_LENGTH ? `${shown.slice(0, MAX_TARGET_LENGTH)}…` : shown;
}

export function exampleOf(
  run: Pick<ReplayedRun, "id" | "analysisId" | "host" | "mode" | "startedAt">,
): RunExample {
  const { id, analysisId, host, mode, startedAt } = run;
  return { run_id: id, analysis_id: analysisId, host, mode, started_at: startedAt.toISOString() };
}
