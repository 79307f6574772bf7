import { distributeTables, requireWorkers } from "@/db/citus";
import { reasonFor } from "@/db/failures";
import { changeSchema } from "@/db/migrate";
import { UserError } from "@/lib/node/system/errors";
import { clearProgress, showProgress } from "@/lib/node/system/progress";
import { counted } from "@/lib/text/counted";
import { openDatabase } from "./database";
import { readEnvironment } from "./environment";

/** One transaction, so a failure leaves every table where it was. */
export async function distribute({ shards }: { shards: number }): Promise<void> {
  const { databaseUrl } = readEnvironment(process.env);
  if (!databaseUrl) throw new UserError("Set DATABASE_URL to the database on your Citus coordinator.");
  const { pool, close } = await openDatabase(databaseUrl, "", () => undefined);
  try {
    const { workers, tables } = await changeSchema(pool, async (client) => ({
      workers: await requireWorkers(client),
      tables: await distributeTables(client, shards, (name) => showProgress(`Distributing ${name}`)),
    }));
    clearProgress();
    process.stdout.write(
      tables.length > 0
        ? `Distributed ${counted(tables.length, "table")} over ${counted(workers, "worker")}.\n`
        : "The tables are distributed already. To use a new worker, run `SELECT citus_rebalance_start()`.\n",
    );
  } catch (error) {
    clearProgress();
    const cause = reasonFor(error);
    throw new UserError(
      `Cannot distribute the database that DATABASE_URL names: ${cause}. No table was moved.`,
    );
  } finally {
    await close();
  }
}
