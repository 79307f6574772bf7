import { eq } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { settings } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";

const NAME = "retention_days";
const OFF = "off";

export const retentionDaysSchema = z.int().min(1).max(36_500);
/** Null keeps every run. */
export const retentionSchema = z.strictObject({ days: retentionDaysSchema.nullable() });
export type Retention = z.infer<typeof retentionSchema>;

const daysOf = (value = OFF): number | null =>
  value === OFF ? null : retentionDaysSchema.parse(Number(value));

export async function readRetentionDays(db: Queryable): Promise<number | null> {
  const [row] = await db.select().from(settings).where(eq(settings.name, NAME));
  return daysOf(row?.value);
}

export async function getRetention(ctx: Context): Promise<Retention> {
  requireRole(ctx.actor, "admin");
  return { days: await readRetentionDays(ctx.db) };
}

export async function setRetention(ctx: Context, request: Retention): Promise<Retention> {
  requireRole(ctx.actor, "admin");
  const { days } = parse(retentionSchema, request);
  return ctx.db.transaction(async (tx) => {
    // This takes the row's lock, so racing changes each record the value that they really replaced.
    const [before] = await tx
      .insert(settings)
      .values({ name: NAME, value: OFF })
      .onConflictDoUpdate({ target: settings.name, set: { name: NAME } })
      .returning();
    const from = daysOf(before?.value);
    if (from === days) return { days };
    await tx
      .update(settings)
      .set({ value: String(days ?? OFF) })
      .where(eq(settings.name, NAME));
    await recordAction(tx, ctx.actor, "retention.changed", { id: NAME }, { from, to: days });
    return { days };
  });
}
