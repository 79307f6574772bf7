import { sql } from "drizzle-orm";
import { z } from "zod";
import { bytesOnWorkers } from "@/db/citus";
import type { Context } from "../base/context";
import { DISK_STATES, type DatabaseDisk } from "../base/disk";
import { requireRole } from "../base/roles";

export const storageSchema = z.object({
  state: z.enum(DISK_STATES),
  database_bytes: z.int(),
  free_bytes: z.int().nullable().describe("Null for a Postgres server, which does not say."),
  total_bytes: z.int().nullable(),
});
export type Storage = z.infer<typeof storageSchema>;

export async function getStorage(ctx: Context, disk: DatabaseDisk): Promise<Storage> {
  requireRole(ctx.actor, "admin");
  const { rows } = await ctx.db.execute<{ bytes: number }>(
    sql`select pg_database_size(current_database())::float8 as bytes`,
  );
  const { freeBytes = null, totalBytes = null } = disk.space ?? {};
  return {
    state: disk.state,
    database_bytes: (rows[0]?.bytes ?? 0) + (await bytesOnWorkers(ctx.db)),
    free_bytes: freeBytes,
    total_bytes: totalBytes,
  };
}
