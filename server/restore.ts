import { resolve } from "node:path";
import { reasonFor } from "@/db/failures";
import { readMigrations } from "@/db/migrate";
import { readBackup, verifyBackup, type Piece } from "@/lib/console/operations/backup/read";
import { migrationsOf, restoreDatabase } from "@/lib/console/operations/backup/restore";
import { codeOf, UserError } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { tell } from "@/lib/node/system/output";
import { clearProgress, showPercentage, showProgress } from "@/lib/node/system/progress";
import { makeDataFolder, nameOf, openUnmigrated } from "./database";
import { readEnvironment } from "./environment";
import { INSTALLED } from "./installation";

export async function restore(file: string, options: { dataDir?: string }): Promise<void> {
  const { databaseUrl } = readEnvironment(process.env);
  const dataDir = resolve(options.dataDir ?? ownFolders().data);
  const name = nameOf(databaseUrl, dataDir);
  try {
    // The file is checked first, so that a bad one does not even create an embedded database.
    const header = await verifyBackup(file, showPercentage("Checking"));
    const migrations = readMigrations(INSTALLED.migrations);
    migrationsOf(header, migrations);

    if (!databaseUrl) makeDataFolder(dataDir);
    const database = await openUnmigrated(databaseUrl, dataDir, () => undefined);
    const { rows, foreignTables, enabledWebhooks } = await restoreDatabase(
      database.pool,
      migrations,
      header,
      piecesOf(file),
    ).finally(() => database.close());
    clearProgress();
    for (const table of foreignTables) tell(`The table ${table} is not the console's, and was left out.`);
    if (enabledWebhooks > 0) {
      tell(
        "Its webhooks resume at the first `serve`. If this is only a copy, set SANDBOX_AUDIT_WEBHOOKS=off.",
      );
    }
    process.stdout.write(
      `Restored ${rows.toLocaleString("en")} rows, as of ${header.created_at}, into ${name}.\n`,
    );
  } catch (error) {
    clearProgress();
    if (error instanceof UserError) throw error;
    const cause = codeOf(error) === "ENOENT" ? "there is no such file" : reasonFor(error);
    const advice =
      codeOf(error) === "conflict"
        ? ` Restore into a new ${databaseUrl ? "database" : "--data-dir"}, before its first \`serve\`.`
        : "";
    throw new UserError(`Cannot restore ${file} into ${name}: ${cause}. Nothing was changed.${advice}`);
  }
}

async function* piecesOf(file: string): AsyncGenerator<Piece> {
  yield* readBackup(file, showPercentage("Restoring"));
  clearProgress();
  showProgress("Building indexes");
}
