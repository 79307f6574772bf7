import pg, { type ClientBase } from "pg";

export interface Table {
  name: string;
  /** The columns that can be written, with their SQL types. */
  columns: { name: string; type: string }[];
}

export const quoted = (name: string): string => pg.escapeIdentifier(name);
export const qualified = (name: string): string => `public.${quoted(name)}`;

const isOurs = (relation: string): string => `${relation}.relnamespace = 'public'::regnamespace
  and not ${relation}.relispartition and not exists (
    select from pg_depend where classid = 'pg_class'::regclass and objid = ${relation}.oid and deptype = 'e')`;

/** From the database itself, so that a table added by any later migration is among them. */
export async function listTables(client: ClientBase): Promise<Table[]> {
  const { rows } = await client.query<Table>(`
    select relname as name,
      json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod)) order by attnum) as columns
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relkind in ('r', 'p') and ${isOurs("pg_class")} and attnum > 0 and not attisdropped and attgenerated = ''
    group by relname order by relname`);
  return rows;
}

export async function listSequences(client: ClientBase): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    `select relname as name from pg_class where relkind = 'S' and ${isOurs("pg_class")} order by relname`,
  );
  return rows.map(({ name }) => name);
}

/** Without foreign keys tables load in any order, and an index is built faster than it is filled. */
export async function listIndexesAndForeignKeys(
  client: ClientBase,
): Promise<{ drop: string; create: string }[]> {
  const { rows } = await client.query<{ drop: string; create: string }>(`
    select format('drop index %s', indexrelid::regclass) as drop, pg_get_indexdef(indexrelid) as create
    from pg_index join pg_class as owner on owner.oid = indrelid
    where relkind = 'r' and ${isOurs("owner")} and not exists (select from pg_constraint where conindid = indexrelid)
    union all
    select format('alter table %s drop constraint %I', conrelid::regclass, conname),
      format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(pg_constraint.oid))
    from pg_constraint join pg_class as owner on owner.oid = conrelid
    where contype = 'f' and conparentid = 0 and ${isOurs("owner")}`);
  return rows;
}
