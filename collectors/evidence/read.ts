import { BUNDLE_FORMAT, BUNDLE_VERSION } from "@/lib/evidence/bundle";
import { PROFILE_FORMAT, PROFILE_VERSION, profileFault, type Profile } from "@/lib/evidence/profile";
import { profileSchema } from "@/lib/evidence/profile-schema";
import { UserError } from "../errors";
import { readLines } from "../text-lines";

type Json = Record<string, unknown>;

export type Evidence =
  | { format: "profile"; json: Json }
  | { format: "bundle"; head: Json; rest: AsyncIterable<unknown> }
  | { format: "other"; lines: AsyncIterable<string> };

/** A bundle's last line holds a whole profile. */
const MAX_LENGTH = 2 ** 27;
const NOT_EVIDENCE = "is neither a profile from run --profile nor a bundle from the console";

function objectOf(text: string): Json | undefined {
  try {
    const json: unknown = JSON.parse(text.trim());
    return typeof json === "object" && json !== null ? (json as Json) : undefined;
  } catch {
    return undefined;
  }
}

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

/** A line that is not JSON stays in its place, as text, and so fails verification. */
async function* parsed(lines: AsyncIterable<string>): AsyncGenerator<unknown> {
  for await (const line of lines) if (line.trim() !== "") yield objectOf(line) ?? line;
}

/** Tells a file's format by its content, and reads it once, so that it can be a pipe. */
export async function openEvidence(file: string): Promise<Evidence> {
  const lines = readLines(file, MAX_LENGTH);
  const read: string[] = [];
  for (let next; !read.at(-1)?.trim() && !(next = await lines.next()).done;) read.push(next.value);
  const first = read.at(-1)?.trim() ?? "";
  const head = objectOf(first);
  if (head?.format === BUNDLE_FORMAT) {
    requireVersion(file, head, BUNDLE_VERSION);
    return { format: "bundle", head, rest: parsed(lines) };
  }
  if (head?.format !== PROFILE_FORMAT && first !== "{")
    return { format: "other", lines: startingWith(read, lines) };

  let length = 0;
  for await (const line of lines) {
    if ((length += line.length) > MAX_LENGTH) throw new UserError(`${file} is larger than any profile.`);
    read.push(line);
  }
  const text = read.join("\n");
  const json = objectOf(text);
  if (json?.format === PROFILE_FORMAT) {
    requireVersion(file, json, PROFILE_VERSION);
    return { format: "profile", json };
  }
  if (text.includes(`"${PROFILE_FORMAT}"`))
    throw new UserError(`The profile ${file} is cut short, or not valid JSON.`);
  return { format: "other", lines: startingWith(read, lines) };
}

export function notEvidence(file: string): UserError {
  return new UserError(`${file} ${NOT_EVIDENCE}.`);
}

/** Refuses one that has been edited. A bundle's signatures are left to `evidence verify`. */
export async function profileOf(file: string, evidence: Evidence): Promise<Profile> {
  if (evidence.format === "other") throw notEvidence(file);
  let json: unknown = evidence.format === "profile" ? evidence.json : undefined;
  if (evidence.format === "bundle") for await (const line of evidence.rest) json = (line as Json).profile;
  if (typeof json !== "object" || json === null) throw new UserError(`The bundle ${file} is cut short.`);
  const fault = profileFault(json as Json);
  if (fault) throw new UserError(`The profile in ${file} has been changed since it was written. ${fault}`);
  const { data, error } = profileSchema.safeParse(json);
  if (data) return data;
  throw new UserError(`The profile in ${file} has no valid ${error.issues[0]?.path.join(".")}.`);
}

export async function readProfile(file: string): Promise<Profile> {
  return profileOf(file, await openEvidence(file));
}
