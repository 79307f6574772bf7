import { compare } from "../report";
import { interleave } from "../rig";
import { scaled, type Case } from "./case";

const BARE_MS = 10_000;
const TRIAL_RESAMPLES = 10_000;

/** The work is fixed once, at what takes the bare command about ten seconds here. Start-up is included. */
export const analysis: Case = async (rig, settings) => {
  const trialMs = await rig.time(rig.python("analysis.py", TRIAL_RESAMPLES));
  const job = rig.python("analysis.py", 2 + scaled((TRIAL_RESAMPLES * BARE_MS) / trialMs, settings));
  const figures = await interleave(settings.rounds ?? 5, async (contender) => {
    return (await rig.time(rig.command(contender, job))) / 1000;
  });
  return compare({
    title: "CPU-bound Python analysis",
    figures,
    unit: "s",
    digits: 2,
    against: "bare",
    limit: 1.03,
  });
};
