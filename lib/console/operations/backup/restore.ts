import type { ClientBase, Pool } from "pg";
import { AppError } from "@/lib/console/base/errors";
import { listIndexesAndForeignKeys, listTables, qualified, quoted, type Table } from "./catalogue";
import { TRANSFER_SETTINGS, type Header, type TableHeading } from "./format";
import { changeSchema, lastMigration, migrateWithin, type Migration } from "@/db/migrate";
import type { Piece } from "./read";

export interface Restored {
  rows: number;
  /** Tables that shared the source's database but are not the console's. */
  foreignTables: string[];
  /** How many restored webhooks will start sending as soon as the console is served. */
  enabledWebhooks: number;
}

type Loaded = Omit<Restored, "enabledWebhooks">;

/** The migrations that the backup's database had. */
export function migrationsOf({ migration }: Header, known: Migration[]): Migration[] {
  const count = known.findIndex(({ folderMillis }) => folderMillis === migration) + 1;
  if (count > 0) return known.slice(0, count);
  throw new AppError(
    "invalid",
    "it was made by a newer release, whose tables this one does not know. Upgrade sandbox-audit",
  );
}

/** One transaction: the schema as it was, the rows, then every later migration. */
export function restoreDatabase(
  pool: Pool,
  migrations: Migration[],
  header: Header,
  pieces: AsyncIterable<Piece>,
): Promise<Restored> {
  return changeSchema(pool, async (client) => {
    await requireEmpty(client);
    await client.query(TRANSFER_SETTINGS);
    await migrateWithin(client, migrationsOf(header, migrations));

    const deferred = await listIndexesAndForeignKeys(client);
    for (const { drop } of deferred) await client.query(drop);
    const restored = await load(client, pieces);
    for (const { create } of deferred) await client.query(create);

    await migrateWithin(client, migrations);
    for (const { name } of await listTables(client)) await client.query(`analyze ${qualified(name)}`);
    const enabled = await client.query("select from webhook where enabled");
    return { ...restored, enabledWebhooks: enabled.rows.length };
  });
}

async function requireEmpty(client: ClientBase): Promise<void> {
  const [table] = await listTables(client);
  const wasServed = (await lastMigration(client)) !== undefined;
  if (!table && !wasServed) return;
  const cause = wasServed ? "a console has been started on it" : `it has the table ${table?.name}`;
  throw new AppError("conflict", `the database is not empty: ${cause}`);
}

async function load(client: ClientBase, pieces: AsyncIterable<Piece>): Promise<Loaded> {
  const tables = await listTables(client);
  const restored: Loaded = { rows: 0, foreignTables: [] };
  let insert: string | undefined;
  for await (const piece of pieces) {
    if ("table" in piece) {
      const table = tables.find(({ name }) => name === piece.table);
      insert = table && insertInto(table, piece);
      if (table) await clearSeededRows(client, table);
      else restored.foreignTables.push(piece.table);
    } else if ("rows" in piece && insert) {
      await client.query(insert, [`[${piece.rows.join(",")}]`]);
      restored.rows += piece.rows.length;
    } else if ("sequence" in piece) {
      await client.query("select setval(to_regclass($1), $2)", [qualified(piece.sequence), piece.value]);
    }
  }
  return restored;
}

/** Names and types come from the database, never from the file. Tables with rules allow no ON CONFLICT. */
function insertInto(table: Table, heading: TableHeading): string {
  const values = heading.columns.map((name, index) => {
    const column = table.columns.find((other) => other.name === name);
    if (column) return `(value ->> ${index})::${column.type}`;
    throw new AppError("invalid", `its table ${table.name} has a column ${name}, which no migration adds`);
  });
  return `insert into ${qualified(table.name)} (${heading.columns.map(quoted).join(", ")}) overriding system value
    select ${values.join(", ")} from jsonb_array_elements($1::jsonb)`;
}

/** The backup has whatever rows a migration inserts. An append-only table refuses even an empty delete. */
async function clearSeededRows(client: ClientBase, { name }: Table): Promise<void> {
  const { rows } = await client.query(`select from ${qualified(name)} limit 1`);
  if (rows.length > 0) await client.query(`delete from ${qualified(name)}`);
}
