import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Pool } from "pg";
import { log } from "@/lib/console/base/log";
import { dumpDatabase } from "@/lib/console/operations/backup/dump";

/** A reader that stalls would hold the only connection, and so the whole console. */
const STALL_MS = 20_000;

export interface BackupSocket {
  path: string;
  close(): void;
}

/**
 * The embedded database admits one process, so a running console makes the backup for `backup`. This
 * lies beside the database's own socket, and is no API route: a backup holds the key that signs sessions.
 */
export async function offerBackups(pool: Pool): Promise<BackupSocket> {
  const path = join(String(pool.options.host), "backup");
  const readers = new Set<Socket>();
  const server = createServer((socket) => {
    readers.add(socket);
    pipeline(watched(dumpDatabase(pool), socket), socket)
      .catch((err: unknown) => log.warn({ err }, "A backup was not finished"))
      .finally(() => readers.delete(socket));
  });
  await once(server.listen(path), "listening");
  return {
    path,
    close() {
      server.close();
      for (const socket of readers) socket.destroy();
    },
  };
}

/** Times only the waits for the reader, not those for the database. */
async function* watched(pieces: AsyncIterable<string>, socket: Socket): AsyncGenerator<string> {
  for await (const piece of pieces) {
    const stalled = setTimeout(() => socket.destroy(new Error("its reader stalled")), STALL_MS);
    try {
      yield piece;
    } finally {
      clearTimeout(stalled);
    }
  }
}

/** Undefined when the console that made the socket is gone. */
export async function requestBackup(path: string): Promise<Socket | undefined> {
  const socket = connect(path);
  return once(socket, "connect").then(
    () => socket,
    () => undefined,
  );
}
