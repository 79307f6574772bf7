/** The process that runs PGlite, which would block the console's event loop. It lives as long as its parent. */
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { lockFolder } from "./folder-lock";

export type ChildReport = { socketFolder: string } | { failure: string };

const SOCKET_NAME = ".s.PGSQL.5432";
const MAX_SOCKET_PATH_BYTES = 103;

const fits = (folder: string): boolean =>
  Buffer.byteLength(join(folder, SOCKET_NAME)) <= MAX_SOCKET_PATH_BYTES;

/** Inside the data folder when the path fits, since the collector keeps jobs out of there. */
function makeSocketFolder(dataDir: string): string {
  const beside = join(dataDir, "socket");
  if (!fits(beside)) {
    const prefix = "sandbox-audit-";
    return mkdtempSync(join(fits(join(tmpdir(), `${prefix}XXXXXX`)) ? tmpdir() : "/tmp", prefix));
  }
  rmSync(beside, { recursive: true, force: true });
  mkdirSync(beside, { mode: 0o700 });
  return beside;
}

/** A new database is built aside and then renamed, so a first start that is killed leaves nothing half made. */
async function openDatabase(folder: string): Promise<PGlite> {
  if (!existsSync(folder)) {
    const draft = `${folder}.new`;
    rmSync(draft, { recursive: true, force: true });
    await (await PGlite.create(draft)).close();
    renameSync(draft, folder);
  }
  return PGlite.create(folder, { extensions: { pg_trgm } });
}

async function serve(dataDir: string): Promise<void> {
  const parentGone = new Promise((resolve) =>
    process.connected ? process.once("disconnect", resolve) : resolve(null),
  );
  await lockFolder(dataDir);
  const db = await openDatabase(join(dataDir, "database"));
  const socketFolder = makeSocketFolder(dataDir);
  // The pool holds one connection. The spares let it replace that one before the old socket has closed.
  const server = new PGLiteSocketServer({ db, path: join(socketFolder, SOCKET_NAME), maxConnections: 4 });
  await server.start();
  await report({ socketFolder });

  await parentGone;
  await server.stop();
  rmSync(socketFolder, { recursive: true, force: true });
  await db.close();
}

function report(message: ChildReport): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

// Ctrl-C and service managers signal the whole group, but the parent must finish its requests first.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => undefined);
process.umask(0o077);

try {
  await serve(String(process.argv[2]));
  process.exit(0);
} catch (error) {
  await report({ failure: error instanceof Error ? error.message : JSON.stringify(error) });
  process.exit(1);
}
