import { randomBytes } from "node:crypto";
import { createWriteStream, existsSync, realpathSync, rmSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import { constants } from "node:os";
import { dirname, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { reasonFor } from "@/db/failures";
import { AppError } from "@/lib/console/base/errors";
import { dumpDatabase } from "@/lib/console/operations/backup/dump";
import { isBackup, verifyBackup } from "@/lib/console/operations/backup/read";
import { UserError } from "@/lib/node/system/errors";
import { syncPath } from "@/lib/node/system/files";
import { ownFolders } from "@/lib/node/system/folders";
import { clearProgress, showPercentage, showProgress } from "@/lib/node/system/progress";
import { requestBackup } from "./backup-socket";
import { openUnmigrated, requireDatabase } from "./database";
import { readEnvironment } from "./environment";
import { findDoor } from "./running-console";

/** The file appears, or replaces an earlier backup, only once it has been synced and read back whole. */
export async function backup(file: string, options: { dataDir?: string }): Promise<void> {
  const { databaseUrl } = readEnvironment(process.env);
  const dataDir = resolve(options.dataDir ?? ownFolders().data);
  requireDatabase(databaseUrl, dataDir);
  try {
    const target = await checkedTarget(file);
    const draft = `${target}.${randomBytes(4).toString("hex")}.partial`;
    process.once("exit", () => rmSync(draft, { force: true }));
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.once(signal, () => process.exit(128 + constants.signals[signal]));
    }

    await withDump(databaseUrl, dataDir, (text) => compress(text, draft));
    const { rows } = await verifyBackup(draft, showPercentage("Checking")).catch((error: unknown) => {
      throw error instanceof AppError
        ? new Error("it did not read back whole. See the console's log")
        : error;
    });
    syncPath(draft);
    await rename(draft, target);
    syncPath(dirname(target));
    clearProgress();
    process.stdout.write(`Backed up ${rows.toLocaleString("en")} rows to ${file}.\n`);
  } catch (error) {
    clearProgress();
    throw error instanceof UserError
      ? error
      : new UserError(`Cannot back up to ${file}: ${reasonFor(error)}.`);
  }
}

async function checkedTarget(file: string): Promise<string> {
  if (!existsSync(dirname(file))) throw new Error(`there is no folder ${dirname(file)}`);
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found) return resolve(file);
  if (!found.isFile()) throw new Error("it is not a regular file");
  if (found.size > 0 && !(await isBackup(file)))
    throw new Error("it exists and is not a backup, so it is left as it is");
  return realpathSync(file);
}

type Text = AsyncIterable<string | Buffer>;

/** It never migrates, so a new release can back up a database before touching it. */
async function withDump(
  url: string | undefined,
  dataDir: string,
  use: (text: Text) => Promise<void>,
): Promise<void> {
  const socket = url ? undefined : findDoor(dataDir)?.backupSocket;
  const fromConsole = socket && (await requestBackup(socket));
  if (fromConsole) return use(fromConsole);

  const database = await openUnmigrated(url, dataDir, () => undefined);
  try {
    await use(dumpDatabase(database.pool));
  } finally {
    await database.close();
  }
}

function compress(text: Text, file: string): Promise<void> {
  const output = createWriteStream(file, { flags: "wx", mode: 0o600 });
  const gzip = createGzip({ level: 3 }).on("data", () =>
    showProgress(`Backing up: ${(output.bytesWritten / 2 ** 20).toFixed(1)} MiB written`),
  );
  return pipeline(text, gzip, output);
}
