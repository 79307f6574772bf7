import { BUNDLE_FORMAT, BUNDLE_VERSION, checkBundle } from "@/lib/evidence/bundle";
import { repeatsKey, type Json } from "@/lib/evidence/json-text";
import { PROFILE_FORMAT, PROFILE_VERSION, profileFault, type Profile } from "@/lib/evidence/profile";
import { profileSchema } from "@/lib/evidence/profile-schema";
import { keyIdOf } from "@/lib/evidence/signing";
import { UserError } from "@/lib/node/system/errors";
import { tell } from "@/lib/node/system/output";
import { readLines } from "@/lib/node/system/text-lines";
import { parseObject } from "@/lib/text/json";
import { offeredKeys, ownKeys } from "./keys";

interface ProfileFile {
  format: "profile";
  text: string;
  json: Json;
}

export type Evidence =
  | ProfileFile
  | { format: "bundle"; lines: AsyncIterable<string> }
  | { format: "other"; lines: AsyncIterable<string> };

/** A bundle's last line holds a whole profile. */
const MAX_LENGTH = 2 ** 27;
const NOT_EVIDENCE = "is neither a profile from run --profile nor a bundle from the console";

function requireVersion(file: string, { version }: Json, known: number): void {
  if (typeof version !== "number" || version <= known) return;
  throw new UserError(
    `${file} has format ${version}, and this release reads up to ${known}. Upgrade sandbox-audit.`,
  );
}

async function* startingWith(first: string[], rest: AsyncIterable<string>): AsyncGenerator<string> {
  yield* first;
  yield* rest;
}

/** `readLines` gives up at a line that is too long, and what it leaves unread must not pass as checked. */
async function* whole(file: string, lines: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const line of lines) {
    if (line.length > MAX_LENGTH) throw new UserError(`${file} has a longer line than any bundle.`);
    yield line;
  }
}

/** Tells a file's format by its content, and reads it once, so that it can be a pipe. */
export async function openEvidence(file: string): Promise<Evidence> {
  const lines = readLines(file, MAX_LENGTH);
  const read: string[] = [];
  for (let next; !read.at(-1)?.trim() && !(next = await lines.next()).done;) read.push(next.value);
  const first = read.at(-1)?.trim() ?? "";
  const head = parseObject(first);
  if (head?.format === BUNDLE_FORMAT) {
    requireVersion(file, head, BUNDLE_VERSION);
    return { format: "bundle", lines: whole(file, startingWith(read, lines)) };
  }
  if (head?.format !== PROFILE_FORMAT && first !== "{")
    return { format: "other", lines: startingWith(read, lines) };

  const parts: string[] = [];
  let length = 0;
  for await (const line of startingWith(read, lines)) {
    if ((length += line.length) > MAX_LENGTH) throw new UserError(`${file} is larger than any profile.`);
    parts.push(line);
  }
  const text = parts.join("\n");
  const json = parseObject(text);
  if (json?.format === PROFILE_FORMAT) {
    requireVersion(file, json, PROFILE_VERSION);
    return { format: "profile", text, json };
  }
  if (text.includes(`"${PROFILE_FORMAT}"`))
    throw new UserError(`The profile ${file} is cut short, or not valid JSON.`);
  return { format: "other", lines: startingWith(parts, lines) };
}

export function notEvidence(file: string): UserError {
  return new UserError(`${file} ${NOT_EVIDENCE}.`);
}

export function profileFileFault({ text, json }: ProfileFile): string | undefined {
  return repeatsKey(text, json)
    ? "It repeats a key, so readers may disagree on its value."
    : profileFault(json);
}

/** Another console's bundle still opens, since a profile that nobody signed would too, but with a warning. */
async function verifiedProfile(file: string, lines: AsyncIterable<string>): Promise<Json> {
  const own = await ownKeys();
  const check = await checkBundle(lines, (text) => [...own, ...offeredKeys(text)]);
  if (check.fault !== undefined) throw new UserError(`The bundle ${file} is NOT intact. ${check.fault}`);
  const { profile, export: exported } = check.tail;
  if (!own.map(keyIdOf).includes(exported.key_id)) {
    tell(
      `Warning: the key ${exported.key_id} came with ${file}, so anyone could have made both. Check it with evidence verify --key FILE.`,
    );
  }
  return profile;
}

/** Refuses a profile or a bundle that has been edited. */
export async function profileOf(file: string, evidence: Evidence): Promise<Profile> {
  if (evidence.format === "other") throw notEvidence(file);
  const json = evidence.format === "profile" ? evidence.json : await verifiedProfile(file, evidence.lines);
  const fault = evidence.format === "profile" ? profileFileFault(evidence) : profileFault(json);
  if (fault) throw new UserError(`The profile in ${file} has been changed since it was written. ${fault}`);
  const { data, error } = profileSchema.safeParse(json);
  if (data) return data;
  throw new UserError(`The profile in ${file} has no valid ${error.issues[0]?.path.join(".")}.`);
}

export async function readProfile(file: string): Promise<Profile> {
  return profileOf(file, await openEvidence(file));
}
