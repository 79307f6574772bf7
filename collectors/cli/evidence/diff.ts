import { diffLines, diffProfiles } from "@/lib/evidence/diff";
import { describeBlindness } from "@/lib/evidence/words";
import { tell } from "@/lib/node/system/output";
import { counted } from "@/lib/text/counted";
import { asJson, said, type Answer } from "./answer";
import { readProfile } from "./read";

export interface DiffFlags {
  newOnly?: boolean;
  json?: boolean;
}

export async function diffEvidence(
  first: string,
  second: string,
  { newOnly, json }: DiffFlags,
): Promise<Answer> {
  const [before, after] = [await readProfile(first), await readProfile(second)];
  const changes = diffProfiles(before.content, after.content).filter(({ is_new }) => is_new || !newOnly);
  const passes = changes.length === 0;
  const blindness = describeBlindness(after);
  if (blindness) tell(`${second}: ${blindness}`);
  if (before.run.mode !== after.run.mode)
    tell("Only one of these was a dry run, which has another HOME and TMPDIR.");

  if (json) return asJson(passes, { before: before.run_id, after: after.run_id, changes });
  if (before.run_id === after.run_id) return said(true, `The same behaviour: ${after.run_id}.`);
  if (passes) return said(true, `${second} did nothing that ${first} did not.`);
  const heading = `${counted(changes.length, "difference")} from ${first} (${before.run_id}) to ${second} (${after.run_id}):`;
  return said(false, heading, ...diffLines(changes));
}
