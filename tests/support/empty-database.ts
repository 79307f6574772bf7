import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const { version } = JSON.parse(readFileSync("node_modules/@electric-sql/pglite/package.json", "utf8"));
const TEMPLATE = resolve(`node_modules/.cache/sandbox-audit/empty-database-${version}`);

async function makeTemplate() {
  mkdirSync(dirname(TEMPLATE), { recursive: true });
  const draft = mkdtempSync(`${TEMPLATE}-`);
  const { PGlite } = await import("@electric-sql/pglite");
  await (await PGlite.create(draft)).close();
  try {
    renameSync(draft, TEMPLATE);
  } catch (error) {
    rmSync(draft, { recursive: true });
    if (!existsSync(TEMPLATE)) throw error;
  }
}

/** Spares a console the several seconds of `initdb` in WebAssembly. It still runs every migration. */
export async function seedEmptyDatabase(home: string) {
  if (!existsSync(TEMPLATE)) await makeTemplate();
  mkdirSync(join(home, "data"), { recursive: true, mode: 0o700 });
  cpSync(TEMPLATE, join(home, "data", "database"), { recursive: true });
}
