import type { Run } from "@/lib/console/records/run";
import type { CheckedRun, Health } from "@/lib/console/runs/health";
import { isImported } from "@/lib/events/imported";
import type { RunOutcome } from "@/lib/events/types";
import type { Tone } from "../ui/tone";

interface Look {
  label: string;
  tone: Tone;
}

export const OUTCOMES: Record<RunOutcome, Look> = {
  completed: { label: "Completed", tone: "good" },
  stopped: { label: "Stopped by policy", tone: "critical" },
  timed_out: { label: "Timed out", tone: "medium" },
  refused: { label: "Refused", tone: "high" },
  failed: { label: "Failed to run", tone: "high" },
};

/** A run that a signal called off exits with this plus the signal's number. */
const SIGNAL_BASE = 128;

/** Only a run that is known to be clean is green. */
export function outcomeOf(run: Run & { health?: Health }): Look {
  const { status, outcome, exit_code, health } = run;
  if (isImported(run)) {
    if (health?.silent || run.incomplete_reason === "silent")
      return { label: "Import cut off", tone: "medium" };
    return status === "running" ? { label: "Importing", tone: "low" } : { label: "Imported", tone: "info" };
  }
  if (run.incomplete_reason === "cut_short") return { label: "Cut short", tone: "high" };
  if (health?.silent || run.incomplete_reason === "silent") return { label: "No contact", tone: "medium" };
  if (status === "running") return { label: "Running", tone: "low" };
  if (outcome === "failed" && (exit_code ?? 0) > SIGNAL_BASE) return { label: "Interrupted", tone: "medium" };
  if (outcome !== null && outcome !== "completed") return OUTCOMES[outcome];
  if (exit_code) return { label: `Exited with status ${exit_code}`, tone: "medium" };
  return { label: outcome ? "Completed" : "Finished", tone: health?.clean ? "good" : "info" };
}

/** What qualifies the outcome, worst first. */
export function findingsOf({ health }: CheckedRun): Look[] {
  const { worst, sampled, degraded, incomplete, clean } = health;
  const findings: Look[] = [];
  if (worst)
    findings.push({ label: `${worst.charAt(0).toUpperCase()}${worst.slice(1)} violation`, tone: worst });
  if (sampled || degraded) findings.push({ label: sampled ? "Sampled" : "Degraded", tone: "medium" });
  if (incomplete) findings.push({ label: "Incomplete", tone: "medium" });
  if (clean) findings.push({ label: "Clean", tone: "good" });
  return findings;
}
