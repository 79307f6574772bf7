/** A bundle is JSON Lines: a head, the run's events in the order of `seq`, and a tail. */
import type { KeyObject } from "node:crypto";
import * as z from "zod/mini";
import { parseObject } from "../text/json";
import { digestOf } from "./canonical";
import { isBlank, isExactSpelling, type Json } from "./json-text";
import { EventChain, SEAL_TYPE, sealFault } from "./seal";
import { checkSignature, type Signed } from "./signing";

export const BUNDLE_FORMAT = "sandbox-audit bundle";
export const BUNDLE_VERSION = 1;
export const EXPORT_TYPE = "sandbox-audit export 1";

const RESPELLED =
  "is not as the console wrote it: a key is repeated, or a number, an escape or the spacing has changed. If a program reformatted the bundle, use the original or download it again.";

const object = z.record(z.string(), z.unknown());
const signature = { key_id: z.string(), signature: z.string() };

export const sealSchema = z.object({
  ...signature,
  statement: z.looseObject({
    type: z.literal(SEAL_TYPE),
    run_id: z.string(),
    record: z.record(z.string(), z.string()),
    events: z.int(),
    chain: z.string(),
    sealed_at: z.string(),
  }),
});

const headSchema = z.object({
  public_keys: z.string(),
  run: z.looseObject({ id: z.string() }),
  seal: sealSchema,
});
const tailSchema = z.object({
  profile: object,
  export: z.object({
    ...signature,
    statement: z.looseObject({ type: z.literal(EXPORT_TYPE), exported_at: z.string(), sha256: z.string() }),
  }),
});
type BundleHead = z.infer<typeof headSchema>;
type BundleTail = z.infer<typeof tailSchema>;

/** Zod's copy of a value leaves out fields that it does not know, so checks must be given the original. */
function fits<Shape>(schema: z.ZodMiniType<Shape>, json: unknown): json is Shape {
  return schema.safeParse(json).success;
}

/** Verdicts come after the seal, so all but the events is signed again when the bundle is made. */
export function exportDigest(head: object, tail: object): string {
  return digestOf([head, { ...tail, export: undefined }]);
}

export type BundleCheck = { fault: string } | { fault?: undefined; head: BundleHead; tail: BundleTail };

function signatureFault(
  what: string,
  given: Signed<unknown>,
  keys: readonly KeyObject[],
): string | undefined {
  const outcome = checkSignature(given, keys);
  if (outcome === "unknown_key")
    return `${what} is signed with the key ${given.key_id}, which is not trusted here. If it is the console's, pass it with --key.`;
  return outcome === "valid" ? undefined : `${what} does not match its signature.`;
}

/** Takes all of a bundle's lines. `keysFor` is given the keys that the bundle itself offers. */
export async function checkBundle(
  lines: AsyncIterable<string>,
  keysFor: (offered: string) => readonly KeyObject[],
): Promise<BundleCheck> {
  let start: { head: BundleHead; chain: EventChain } | undefined;
  let last: Json | undefined;
  let number = 0;
  for await (const line of lines) {
    number += 1;
    if (isBlank(line)) continue;
    const json = parseObject(line);
    if (!json) return { fault: `Line ${number} is not a JSON object, so it is damaged or cut short.` };
    if (!isExactSpelling(line, json)) return { fault: `Line ${number} ${RESPELLED}` };
    if (start) {
      if (last) start.chain.add(last);
      last = json;
    } else if (fits(headSchema, json))
      start = { head: json, chain: new EventChain(json.seal.statement.run_id) };
    else break;
  }
  if (!start) return { fault: "Its first line is not as the console writes it." };
  if (!fits(tailSchema, last))
    return { fault: "Its last line is missing or damaged, so it may have been cut short." };

  const { head, chain } = start;
  const keys = keysFor(head.public_keys);
  const isAsExported = exportDigest(head, last) === last.export.statement.sha256;
  const fault =
    signatureFault("The seal", head.seal, keys) ??
    sealFault(head.seal.statement, head.run, chain) ??
    signatureFault("The bundle", last.export, keys) ??
    (isAsExported
      ? undefined
      : "Its first line, profile or verdicts have been changed since it was exported.");
  return fault ? { fault } : { head, tail: last };
}
