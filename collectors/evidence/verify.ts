import type { KeyObject } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkBundle } from "@/lib/evidence/bundle";
import { profileFault } from "@/lib/evidence/profile";
import { publicKeysIn } from "@/lib/evidence/signing";
import { counted } from "../counted";
import { codeOf, messageOf, UserError, whyUnreadable } from "../errors";
import { ownFolders, SEAL_PUBLIC_KEYS } from "../folders";
import { tell } from "../output";
import { notEvidence, openEvidence } from "./read";
import { said, type Answer } from "./answer";

function readKeys(file: string): KeyObject[] {
  try {
    // The console's reply is JSON with PEM inside, and serves as it is.
    const keys = publicKeysIn(readFileSync(file, "utf8").replaceAll("\\n", "\n"));
    if (keys.length > 0) return keys;
  } catch (error) {
    const isUnread = /^E[A-Z]+$/.test(codeOf(error) ?? "");
    throw new UserError(
      `The key file ${file} ${isUnread ? whyUnreadable(error) : `is of no use: ${messageOf(error)}`}.`,
    );
  }
  throw new UserError(`The key file ${file} holds no key in PEM form.`);
}

function offeredKeys(text: string): KeyObject[] {
  try {
    return publicKeysIn(text);
  } catch {
    return [];
  }
}

export async function verifyEvidence(file: string, { key }: { key?: string }): Promise<Answer> {
  const given = key === undefined ? undefined : readKeys(key);
  const evidence = await openEvidence(file);
  if (evidence.format === "other") throw notEvidence(file);
  const failed = (fault: string): Answer => said(false, `${file} is NOT intact. ${fault}`);
  if (evidence.format === "profile") {
    if (given) return failed("It is a profile, which no key signs. Verify the run's bundle instead.");
    const fault = profileFault(evidence.json);
    const intact = `${file} is an intact profile, ${String(evidence.json.run_id)}. It is not signed.`;
    return fault ? failed(fault) : said(true, intact);
  }

  const ownFile = join(ownFolders().config, SEAL_PUBLIC_KEYS);
  const known = given ?? (existsSync(ownFile) ? readKeys(ownFile) : []);
  const check = await checkBundle(evidence.head, evidence.rest, (text) =>
    known.length > 0 ? known : offeredKeys(text),
  );
  if (check.fault !== undefined) return failed(check.fault);
  const { statement, key_id } = check.head.seal;
  if (known.length === 0) {
    tell(`Warning: the key ${key_id} came with the bundle, so anyone could have made both. Pass --key FILE.`);
  }
  return said(
    true,
    `${file} is intact: run ${statement.run_id}, ${counted(statement.events, "event")}, profile ${String(check.profile.run_id)}.`,
    `Sealed at ${statement.sealed_at} with the key ${key_id}.`,
  );
}
