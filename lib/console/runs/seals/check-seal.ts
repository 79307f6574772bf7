import { z } from "zod";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import type { SealKeys } from "@/lib/console/base/seal-keys";
import { sealFault } from "@/lib/evidence/seal";
import { readRunRow, readSeal } from "./rows";
import { readChain, readRecord } from "./sealed-run";

export const sealStatusSchema = z.object({
  status: z.enum(["intact", "broken", "unknown_key", "pending", "unsealed"]),
  message: z.string(),
  key_id: z.string().nullable(),
  sealed_at: z.iso.datetime().nullable(),
  /** How many the seal covers. */
  events: z.int().nullable(),
});
export type SealStatus = z.infer<typeof sealStatusSchema>;

const UNSIGNED = {
  due: ["pending", "The run has finished, and is about to be sealed."],
  forged: ["broken", "The seal does not match its signature."],
  unknown_key: [
    "unknown_key",
    "It was sealed with a key that this console does not have: a former one, another replica's, or a forger's.",
  ],
} as const;

/** Reads every event of the run again, for as long as someone waits. */
export async function checkSeal(
  ctx: Context,
  id: string,
  keys: SealKeys,
  signal?: AbortSignal,
): Promise<SealStatus> {
  requireRole(ctx.actor, "reader");
  const run = await readRunRow(ctx.db, id);
  const stored = await readSeal(ctx.db, run, keys);
  const unknown = { key_id: null, sealed_at: null, events: null };
  if (stored.state === "none") {
    const message = run.finishedAt
      ? "The run finished while the console had no key, or its seal has been removed."
      : "A run is sealed when it finishes.";
    return { status: "unsealed", message, ...unknown };
  }
  const { key_id } = stored.signed;
  if (stored.state !== "signed") {
    const [status, message] = UNSIGNED[stored.state];
    return { status, message, ...unknown, key_id };
  }

  const { statement, signature } = stored.signed;
  const facts = { key_id, sealed_at: statement.sealed_at, events: statement.events };
  const fault = sealFault(statement, await readRecord(ctx.db, run), await readChain(ctx.db, run, { signal }));
  if (!fault)
    return { status: "intact", message: "The run and its events are as they were sealed.", ...facts };
  // A late batch, or retention, may have come between the reads.
  const now = await readSeal(ctx.db, await readRunRow(ctx.db, id), keys);
  const isSameSeal = now.state !== "none" && now.signed.signature === signature;
  return isSameSeal ? { status: "broken", message: fault, ...facts } : checkSeal(ctx, id, keys, signal);
}
