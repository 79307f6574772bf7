import { createHash } from "node:crypto";
import type { ClientBase, Pool } from "pg";
import { AppError } from "@/lib/console/base/errors";
import { listSequences, listTables, qualified, quoted, type Table } from "./catalogue";
import { FORMAT, FORMAT_VERSION, PIECE_BYTES, TRANSFER_SETTINGS, type Header, type Mark } from "./format";
import { isDistributed, takeSnapshots } from "@/db/citus";
import { databaseOn } from "@/db/client";
import { lastMigration } from "@/db/migrate";

const FIRST_FETCH_ROWS = 16;
const MAX_FETCH_ROWS = 1000;

const line = (value: Header | Mark): string => `${JSON.stringify(value)}\n`;

/** The text of a backup, from one snapshot. It uses a cursor, because COPY hangs the embedded database. */
export async function* dumpDatabase(pool: Pool): AsyncGenerator<string> {
  const db = databaseOn(pool);
  const spansNodes = await isDistributed(db);
  const client = await pool.connect();
  try {
    await client.query(`begin isolation level repeatable read read only; ${TRANSFER_SETTINGS}`);
    if (spansNodes) await takeSnapshots(db, client);
    const hash = createHash("sha256");
    for await (const text of dumpContents(client)) {
      hash.update(text);
      yield text;
    }
    yield line({ sha256: hash.digest("hex") });
  } finally {
    await client.query("rollback").then(
      () => client.release(),
      () => client.release(true),
    );
  }
}

async function* dumpContents(client: ClientBase): AsyncGenerator<string> {
  const migration = await lastMigration(client);
  if (migration === undefined) throw new AppError("not_found", "no console has used this database");
  const tables = await listTables(client);
  // A migration that rewrote a table meanwhile would make it look empty to this snapshot.
  await client.query(
    `lock table ${tables.map(({ name }) => qualified(name)).join(", ")} in access share mode`,
  );

  yield line({ format: FORMAT, version: FORMAT_VERSION, migration, created_at: new Date().toISOString() });
  for (const table of tables) {
    yield line({ table: table.name, columns: table.columns.map(({ name }) => name) });
    yield* dumpRows(client, table);
  }
  // Sequences ignore the snapshot, so each is at least as high as any value in the rows.
  for (const sequence of await listSequences(client)) {
    const { rows } = await client.query<{ value: string }>(
      `select last_value::text as value from ${qualified(sequence)} where is_called`,
    );
    for (const { value } of rows) yield line({ sequence, value });
  }
}

async function* dumpRows(client: ClientBase, { name, columns }: Table): AsyncGenerator<string> {
  const values = columns.map((column) => `${quoted(column.name)}::text`).join(", ");
  await client.query(
    `declare backup no scroll cursor for select to_json(array[${values}])::text as row from ${qualified(name)}`,
  );
  for (let wanted = FIRST_FETCH_ROWS; ;) {
    const { rows } = await client.query<{ row: string }>(`fetch ${wanted} from backup`);
    if (rows.length === 0) break;
    const text = rows.map(({ row }) => `${row}\n`).join("");
    yield text;
    wanted = Math.min(Math.ceil((rows.length * PIECE_BYTES) / text.length), wanted * 2, MAX_FETCH_ROWS);
  }
  await client.query("close backup");
}
