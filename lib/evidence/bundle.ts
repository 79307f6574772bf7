/** A bundle is JSON Lines: a head, the run's events in the order of `seq`, and a tail. */
import type { KeyObject } from "node:crypto";
import * as z from "zod/mini";
import { digestOf } from "./canonical";
import { EventChain, SEAL_TYPE, sealFault } from "./seal";
import { checkSignature, type Signed } from "./signing";

export const BUNDLE_FORMAT = "sandbox-audit bundle";
export const BUNDLE_VERSION = 1;
export const EXPORT_TYPE = "sandbox-audit export 1";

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
export type BundleHead = z.infer<typeof headSchema>;

/** Verdicts come after the seal, so all but the events is signed again when the bundle is made. */
export function exportDigest(head: object, tail: object): string {
  return digestOf([head, { ...tail, export: undefined }]);
}

export type BundleCheck =
  { fault: string } | { fault?: undefined; head: BundleHead; profile: Record<string, unknown> };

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

/** Takes a bundle's lines as parsed JSON. `keysFor` is given the keys that the bundle itself offers. */
export async function checkBundle(
  first: object,
  rest: AsyncIterable<unknown>,
  keysFor: (offered: string) => readonly KeyObject[],
): Promise<BundleCheck> {
  const head = headSchema.safeParse(first).data;
  if (!head) return { fault: "Its first line is not as the console writes it." };
  const keys = keysFor(head.public_keys);
  const chain = new EventChain(head.seal.statement.run_id);
  let last: unknown;
  for await (const line of rest) {
    if (last !== undefined) chain.add(last);
    last = line;
  }
  const tail = tailSchema.safeParse(last).data;
  if (!tail) return { fault: "Its last line is missing or damaged, so it may have been cut short." };

  const isAsExported = exportDigest(first, last as object) === tail.export.statement.sha256;
  const fault =
    signatureFault("The seal", head.seal, keys) ??
    sealFault(head.seal.statement, head.run, chain) ??
    signatureFault("The bundle", tail.export, keys) ??
    (isAsExported ? undefined : "Its profile or verdicts have been changed since it was exported.");
  return fault ? { fault } : { head, profile: tail.profile };
}
