import { createHash } from "node:crypto";
import type { Occurrence } from "./examine";
import type { TextFinding } from "./finding";

/** For each rule, so that a flood of one kind cannot crowd out another. */
export const DISTINCT_A_RULE = 25;

const HOW_HIDDEN = {
  base64: ", encoded in base64",
  invisible_characters: ", hidden by invisible characters",
  lookalike_characters: ", disguised by lookalike characters",
};

/** Folds occurrences into a bounded list of findings whose counts add up to them. */
export class Tally {
  readonly findings: TextFinding[] = [];
  private readonly byRule = new Map<string, Map<string, TextFinding>>();

  add({ type, rule, hidden_by, identity, describe }: Occurrence, line: number): void {
    const known = this.byRule.get(rule) ?? new Map<string, TextFinding>();
    this.byRule.set(rule, known);
    const digest = createHash("sha256").update(`${hidden_by} ${identity}`).digest("base64");
    const isExcess = !known.has(digest) && known.size >= DISTINCT_A_RULE;
    const key = isExcess ? "excess" : digest;
    const earlier = known.get(key);
    if (earlier) return void earlier.count++;

    const { message, excerpt } = describe();
    const how = hidden_by && rule !== "hidden_text" ? HOW_HIDDEN[hidden_by] : "";
    const said = isExcess
      ? `Further matches of ${rule}, which differ. This is the first.`
      : `${message}${how}.`;
    // A copy, since a slice of a window would keep all of it in memory.
    const finding = structuredClone({ type, rule, message: said, excerpt, line, count: 1 });
    const kept = hidden_by ? { ...finding, hidden_by } : finding;
    known.set(key, kept);
    this.findings.push(kept);
  }
}
