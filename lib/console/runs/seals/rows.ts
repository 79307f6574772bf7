import type { KeyObject } from "node:crypto";
import { and, eq, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { runs, seals } from "@/db/schema";
import type { SealKeys } from "@/lib/console/base/seal-keys";
import type { RunRow } from "@/lib/console/records/run";
import { sealSchema } from "@/lib/evidence/bundle";
import type { SealStatement } from "@/lib/evidence/seal";
import { checkSignature, signed, type Signed } from "@/lib/evidence/signing";
import { findRun } from "../find-run";

type RunKey = Pick<RunRow, "analysisId" | "id">;

/** The state of a run's row in `run_seal`, before the run's events are compared with it. */
type StoredSeal =
  | { state: "none" }
  | { state: "due" | "forged" | "unknown_key"; signed: Signed<unknown> }
  | { state: "signed"; signed: Signed<SealStatement> };

const DUE_TYPE = "sandbox-audit seal due";
const dueNote = ({ id }: RunKey): { type: string; run_id: string } => ({ type: DUE_TYPE, run_id: id });
const ofRun = ({ analysisId, id }: RunKey): SQL | undefined =>
  and(eq(seals.analysisId, analysisId), eq(seals.runId, id));

export async function readRunRow(db: Queryable, id: string): Promise<RunRow> {
  return findRun(id, db.select().from(runs));
}

export async function readSeal(db: Queryable, run: RunKey, { trusted }: SealKeys): Promise<StoredSeal> {
  const [row] = await db.select().from(seals).where(ofRun(run));
  if (!row) return { state: "none" };
  const given = {
    statement: row.isDue ? dueNote(run) : row.statement,
    key_id: row.keyId,
    signature: row.signature,
  };
  const signature = checkSignature(given, trusted);
  if (signature !== "valid") return { state: signature === "invalid" ? "forged" : signature, signed: given };
  if (row.isDue) return { state: "due", signed: given };
  const seal = sealSchema.safeParse(given).data;
  return seal?.statement.run_id === run.id
    ? { state: "signed", signed: seal }
    : { state: "forged", signed: given };
}

/** Without a statement, marks the run as due for sealing. The mark is signed, so blanking a row earns no new seal. */
export async function writeSeal(
  tx: Queryable,
  run: RunKey,
  key: KeyObject,
  sealed?: SealStatement,
): Promise<void> {
  const { statement, key_id: keyId, signature } = signed(sealed ?? dueNote(run), key);
  const values = { isDue: sealed === undefined, statement, keyId, signature };
  await tx
    .insert(seals)
    .values({ analysisId: run.analysisId, runId: run.id, ...values })
    .onConflictDoUpdate({ target: [seals.analysisId, seals.runId], set: values });
}
