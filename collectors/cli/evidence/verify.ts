import { checkBundle } from "@/lib/evidence/bundle";
import { tell } from "@/lib/node/system/output";
import { counted } from "@/lib/text/counted";
import { said, type Answer } from "./answer";
import { offeredKeys, ownKeys, readKeys } from "./keys";
import { notEvidence, openEvidence, profileFileFault } from "./read";

export async function verifyEvidence(file: string, { key }: { key?: string }): Promise<Answer> {
  const given = key === undefined ? undefined : await readKeys(key);
  const evidence = await openEvidence(file);
  if (evidence.format === "other") throw notEvidence(file);
  const failed = (fault: string): Answer => said(false, `${file} is NOT intact. ${fault}`);
  if (evidence.format === "profile") {
    if (given) return failed("It is a profile, which no key signs. Verify the run's bundle instead.");
    const fault = profileFileFault(evidence);
    const intact = `${file} is an intact profile, ${String(evidence.json.run_id)}. It is not signed.`;
    return fault ? failed(fault) : said(true, intact);
  }

  const known = given ?? (await ownKeys());
  const check = await checkBundle(evidence.lines, (text) => (known.length > 0 ? known : offeredKeys(text)));
  if (check.fault !== undefined) return failed(check.fault);
  const { seal } = check.head;
  const { profile, export: exported } = check.tail;
  if (known.length === 0) {
    tell(
      `Warning: the key ${exported.key_id} came with the bundle, so anyone could have made both. Pass --key FILE.`,
    );
  }
  return said(
    true,
    `${file} is intact: run ${seal.statement.run_id}, ${counted(seal.statement.events, "event")}, profile ${String(profile.run_id)}.`,
    `Sealed at ${seal.statement.sealed_at} with the key ${seal.key_id}.`,
    // The profile and the verdicts rest on this key alone, and it need not be the seal's.
    `Exported at ${exported.statement.exported_at} with the key ${exported.key_id}.`,
  );
}
