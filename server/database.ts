import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { PoolConfig } from "pg";
import { startEmbedded, type OpenDatabase } from "@/db/embedded/start";
import { reasonFor } from "@/db/failures";
import { applyMigrations } from "@/db/migrate";
import { openPool } from "@/db/pool";
import { connectionsFor } from "@/db/tls";
import type { DatabaseDisk } from "@/lib/console/base/disk";
import { log } from "@/lib/console/base/log";
import { codeOf, messageOf, UserError } from "@/lib/node/system/errors";
import { INSTALLED } from "./installation";

const MIN_POSTGRES_MAJOR = 14;

export function nameOf(url: string | undefined, dataDir: string): string {
  return url ? "the database that DATABASE_URL names" : `the embedded database in ${dataDir}`;
}

const failure = (verb: string, name: string, error: unknown): UserError =>
  new UserError(`Cannot ${verb} ${name}: ${reasonFor(error)}.`);

/** Opens Postgres when there is a URL, else the embedded database. With `disk`, that waits for room when it has none. */
export function openUnmigrated(
  url: string | undefined,
  dataDir: string,
  onLost: (error: UserError) => void,
  disk?: DatabaseDisk,
): Promise<OpenDatabase> {
  const name = nameOf(url, dataDir);
  const opening = url
    ? connect(url)
    : startEmbedded(INSTALLED.embeddedDatabase, dataDir, {
        onLost: (how) => onLost(failure("keep using", name, how)),
        onFull: (isFull) => disk?.noteStopped(isFull),
        hasRoom: disk && (() => disk.hasRoom),
      });
  return opening.catch((error: unknown) => {
    throw failure("open", name, error);
  });
}

/** The same, and brings its schema up to date. */
export async function openDatabase(
  url: string | undefined,
  dataDir: string,
  onLost: (error: UserError) => void,
  disk?: DatabaseDisk,
): Promise<OpenDatabase> {
  const database = await openUnmigrated(url, dataDir, onLost, disk);
  try {
    const warning = await applyMigrations(database.pool, INSTALLED.migrations);
    if (warning) log.warn({}, warning);
    return database;
  } catch (error) {
    await database.close();
    throw failure("migrate", nameOf(url, dataDir), error);
  }
}

/** For a command that must not create an embedded database by looking for one. */
export function requireDatabase(url: string | undefined, dataDir: string): void {
  if (url || existsSync(join(dataDir, "database"))) return;
  throw new UserError(
    `There is no database in ${dataDir}. Give the --data-dir or DATABASE_URL that serve has.`,
  );
}

export function makeDataFolder(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UserError(`Cannot use ${dataDir} as the data folder: ${messageOf(error)}.`);
  }
}

/** Where `sslmode` allows both, the server's refusal of one way leads to the other. */
async function connect(url: string): Promise<OpenDatabase> {
  const [first = {}, second] = connectionsFor(url);
  try {
    return await connectBy(first);
  } catch (error) {
    const isUnreachable = /^E[A-Z_]+$/.test(codeOf(error) ?? "") || /timeout/.test(messageOf(error));
    if (!second || isUnreachable) throw error;
    return connectBy(second).catch((later: unknown) => {
      throw /does not support SSL/.test(messageOf(error)) ? later : error;
    });
  }
}

async function connectBy(config: PoolConfig): Promise<OpenDatabase> {
  const pool = openPool({ ...config, max: 10 });
  try {
    const { rows } = await pool.query<{ major: number; encoding: string }>(
      `select current_setting('server_version_num')::integer / 10000 as major,
        current_setting('server_encoding') as encoding`,
    );
    const { major = 0, encoding } = rows[0] ?? {};
    if (major < MIN_POSTGRES_MAJOR)
      throw new Error(`it runs Postgres ${major}, and ${MIN_POSTGRES_MAJOR} or later is needed`);
    if (encoding !== "UTF8")
      throw new Error(`its encoding is ${encoding}, and UTF8 is needed to store any path`);
    return { pool, close: () => pool.end() };
  } catch (error) {
    await pool.end();
    throw error;
  }
}
