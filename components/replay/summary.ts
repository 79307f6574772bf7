import type { ReplayReport } from "@/lib/console/policies/replay/report";
import { counted } from "@/lib/text/counted";
import type { Tone } from "../ui/tone";

const LIST = new Intl.ListFormat("en-GB");

/** The report in one sentence, with what matters most first. */
export function summarise(report: ReplayReport): { tone: Tone; sentence: string } {
  if (report.runs === 0) return { tone: "info", sentence: "There are no stored runs to replay." };
  const { would_quarantine: quarantined, would_spare: spared } = report;
  const effects = (
    [
      [report.would_not_enforce, "ended enforcement for", "run"],
      [quarantined.runs, "quarantined", "more run"],
      [spared.runs, "spared", "run"],
      [report.newly_denied, "denied", "more attempt"],
      [report.newly_allowed, "allowed", "more attempt"],
    ] as const
  ).flatMap(([count, verb, noun]) => (count > 0 ? `${verb} ${counted(count, noun)}` : []));
  const rerated = report.severity_raised + report.severity_lowered;
  if (effects.length === 0 && rerated > 0) effects.push(`rated ${counted(rerated, "attempt")} differently`);

  const over = `Over ${counted(report.runs, "stored run")}`;
  if (effects.length > 0) {
    const tone =
      quarantined.runs + report.would_not_enforce > 0 ? "high" : report.newly_denied > 0 ? "medium" : "low";
    return { tone, sentence: `${over}, this would have ${LIST.format(effects)}.` };
  }
  return report.unjudged.some(({ reason }) => reason !== "no_policy_meaning")
    ? { tone: "low", sentence: `${over}, nothing that can be judged would have changed.` }
    : { tone: "good", sentence: `${over}, nothing would have changed.` };
}
