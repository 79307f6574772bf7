import type { RunOutcome } from "@/lib/events/types";
import type { Run } from "@/lib/runs/run";
import type { Tone } from "../ui/tone";

interface Outcome {
  label: string;
  tone: Tone;
}

const OUTCOMES: Record<RunOutcome, Outcome> = {
  completed: { label: "Completed", tone: "good" },
  stopped: { label: "Stopped by policy", tone: "critical" },
  timed_out: { label: "Timed out", tone: "medium" },
  refused: { label: "Refused", tone: "high" },
  failed: { label: "Collector failed", tone: "high" },
};

export function outcomeOf({ status, outcome, exit_code }: Run): Outcome {
  if (status === "running") return { label: "Running", tone: "low" };
  if (outcome === null) return { label: "Finished", tone: "info" };
  if (outcome === "completed" && exit_code)
    return { label: `Exited with status ${exit_code}`, tone: "medium" };
  return OUTCOMES[outcome];
}
