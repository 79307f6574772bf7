import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compare } from "../report";
import { interleave, type Figures } from "../rig";
import { scaled, type Case } from "./case";

const BARE_MS = 10_000;
const TRIAL_RESAMPLES = 10_000;

/** The work is fixed once, at what takes the bare command about ten seconds here. Start-up is included. */
export const analysis: Case = async (rig, settings) => {
  const trialMs = await rig.time(rig.python("analysis.py", TRIAL_RESAMPLES));
  const job = rig.python("analysis.py", 2 + scaled((TRIAL_RESAMPLES * BARE_MS) / trialMs, settings));
  const stretch: Figures = { bare: [], collector: [], srt: [], strace: [] };
  const figures = await interleave(settings.rounds ?? 5, async (contender) => {
    const seconds = (await rig.time(rig.command(contender, job))) / 1000;
    const report = JSON.parse(readFileSync(join(rig.scratch, "interval.json"), "utf8"));
    stretch[contender].push(seconds / Number(report.computing_seconds));
    return seconds;
  });
  const target = { against: "bare", limit: 1.03 } as const;
  return [
    compare({ title: "CPU-bound Python analysis", figures, unit: "s", digits: 2, ...target }),
    // A shared machine's speed drifts by more than the target between runs, and this ratio is free of that.
    compare({
      title: "The same, over its own computing time",
      figures: stretch,
      unit: "×",
      digits: 3,
      ...target,
    }),
  ];
};
