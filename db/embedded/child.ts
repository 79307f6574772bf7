/** The process that runs PGlite, which would block the console's event loop. It lives as long as its parent. */
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { codeOf } from "@/lib/node/system/errors";
import { syncPath } from "@/lib/node/system/files";
import { waitForLock } from "@/lib/node/system/lock";
import { isOutOfSpace } from "../failures";
import { DURABLE_START, DurableFs } from "./durable-fs";
import { DISK_FULL_STATUS, SOCKET_NAME, type ChildReport } from "./protocol";

/** Ending at once loses nothing that was committed. The parent starts another process when there is room. */
const leaveFullDisk = (): never => process.exit(DISK_FULL_STATUS);

/** Long enough for the database of a console that was just killed to close. */
const LOCK_WAIT_MS = 4000;

/** Holds the folder until this process ends. PGlite has no lock of its own, and a second opener loses rows. */
async function lockFolder(folder: string): Promise<void> {
  await waitForLock(join(folder, "database.lock"), AbortSignal.timeout(LOCK_WAIT_MS)).catch(
    (error: unknown) => {
      if (codeOf(error) === "ABORT_ERR")
        throw new Error("another console is using it. Stop that one, or choose another --data-dir");
      // Only a failure to open the file has a code.
      throw codeOf(error) ? error : new Error("its file system does not support locks");
    },
  );
}

/** A new database is built aside and then renamed, so a first start that is killed leaves nothing half made. */
async function openDatabase(folder: string): Promise<PGlite> {
  if (!existsSync(folder)) {
    const draft = `${folder}.new`;
    rmSync(draft, { recursive: true, force: true });
    await (await PGlite.create({ fs: new DurableFs(draft, leaveFullDisk) })).close();
    for (const name of [...readdirSync(draft, { recursive: true, encoding: "utf8" }), "."])
      syncPath(join(draft, name));
    renameSync(draft, folder);
    for (const above of [dirname(folder), dirname(dirname(folder))]) syncPath(above);
  }
  const fs = new DurableFs(folder, leaveFullDisk);
  return PGlite.create({ fs, startParams: DURABLE_START, extensions: { pg_trgm } });
}

async function serve(dataDir: string, socketFolder: string, isRestart: boolean): Promise<void> {
  const parentGone = new Promise((resolve) =>
    process.connected ? process.once("disconnect", resolve) : resolve(null),
  );
  await lockFolder(dataDir);
  const db = await openDatabase(join(dataDir, "database"));
  mkdirSync(socketFolder, { recursive: true, mode: 0o700 });
  // On a restart after a full disk the console is still running, so its backup socket must be kept.
  const stale = readdirSync(socketFolder).filter((name) => !isRestart || name === SOCKET_NAME);
  for (const name of stale) rmSync(join(socketFolder, name));
  // The pool holds one connection. The spares let it replace that one before the old socket has closed.
  const server = new PGLiteSocketServer({ db, path: join(socketFolder, SOCKET_NAME), maxConnections: 4 });
  await server.start();
  await report({});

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
  await serve(String(process.argv[2]), String(process.argv[3]), process.argv[4] === "restart");
  process.exit(0);
} catch (error) {
  if (isOutOfSpace(error)) leaveFullDisk();
  await report({ failure: error instanceof Error ? error.message : JSON.stringify(error) });
  process.exit(1);
}
