/** The process that runs PGlite, which would block the console's event loop. It lives as long as its parent. */
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { isOutOfSpace } from "../failures";
import { DURABLE_START, DurableFs } from "./durable-fs";
import { lockFolder } from "./folder-lock";
import { DISK_FULL_STATUS, SOCKET_NAME, type ChildReport } from "./protocol";

/** Ending at once loses nothing that was committed. The parent starts another process when there is room. */
const leaveFullDisk = (): never => process.exit(DISK_FULL_STATUS);

function sync(path: string): void {
  const descriptor = openSync(path, "r");
  fsyncSync(descriptor);
  closeSync(descriptor);
}

/** A new database is built aside and then renamed, so a first start that is killed leaves nothing half made. */
async function openDatabase(folder: string): Promise<PGlite> {
  if (!existsSync(folder)) {
    const draft = `${folder}.new`;
    rmSync(draft, { recursive: true, force: true });
    await (await PGlite.create({ fs: new DurableFs(draft, leaveFullDisk) })).close();
    for (const name of [...readdirSync(draft, { recursive: true, encoding: "utf8" }), "."])
      sync(join(draft, name));
    renameSync(draft, folder);
    for (const above of [dirname(folder), dirname(dirname(folder))]) sync(above);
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
  // After a full disk the console is still there, and so is its socket for backups.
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
