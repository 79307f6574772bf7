import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { Database } from "@/db/client";
import { findTokenActor } from "@/lib/console/access/tokens/authenticate";
import { createToken } from "@/lib/console/access/tokens/create";
import { SYSTEM_ACTOR } from "@/lib/console/base/roles";
import { messageOf, orUndefined } from "@/lib/node/system/errors";
import { readJson, readText } from "@/lib/node/system/files";
import { DATA_FOLDER_LIST, listedDataFolders } from "@/lib/node/system/folders";
import { writePrivately } from "./private-file";

/** `data_dir` marks a config that `serve` wrote. */
const writtenConfigSchema = z.looseObject({ url: z.string(), token: z.string(), data_dir: z.string() });

interface LocalConsole {
  db: Database;
  url: string;
  dataDir: string;
  configDir: string;
}

/** Points this user's collectors at the console. Gives a notice instead when it cannot, or should not. */
export async function leaveCollectorConfig({
  db,
  url,
  dataDir,
  configDir,
}: LocalConsole): Promise<string | undefined> {
  const file = join(configDir, "config.json");
  const advice = "To send runs here, set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.";
  const existing = orUndefined(() => writtenConfigSchema.parse(readJson(file)));
  try {
    listDataFolder(configDir, dataDir);
  } catch (error) {
    return `Jobs of this user can read ${dataDir}, because it cannot be listed in ${configDir}: ${messageOf(error)}. ${advice}`;
  }
  if (existsSync(file) && !(existing && wasLeftByServe(existing))) {
    return `${file} was not written by serve, so it is left as it is. ${advice}`;
  }
  try {
    const token = await localToken(db, dataDir);
    writePrivately(file, `${JSON.stringify({ ...existing, url, token, data_dir: dataDir }, null, 2)}\n`);
    writePrivately(join(dataDir, URL_FILE), url);
    return undefined;
  } catch (error) {
    return `Cannot write ${file}: ${messageOf(error)}. ${advice}`;
  }
}

/** Collectors hide every listed folder from jobs, whichever console they report to. */
function listDataFolder(configDir: string, dataDir: string): void {
  const listed = listedDataFolders(configDir).filter((folder) => folder !== dataDir && existsSync(folder));
  writePrivately(
    join(configDir, DATA_FOLDER_LIST),
    [...listed, dataDir].map((folder) => `${folder}\0`).join(""),
  );
}

const URL_FILE = "last-url";
const TOKEN_FILE = "collector-token";

/** Where the console that has this data folder last listened. */
export function lastUrl(dataDir: string): string | undefined {
  return readText(join(dataDir, URL_FILE));
}

/** False once someone has edited the URL. A config whose data folder is gone is only a leftover. */
function wasLeftByServe({ url, data_dir }: z.infer<typeof writtenConfigSchema>): boolean {
  const written = lastUrl(data_dir);
  return written === undefined ? /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])[:/]/.test(url) : written === url;
}

/** The same token at every start, because only the token that began a run may deliver the rest of it. */
export async function localToken(db: Database, dataDir: string): Promise<string> {
  const file = join(dataDir, TOKEN_FILE);
  const kept = readText(file);
  if (kept && (await findTokenActor(db, kept))) return kept;
  const name = `Collectors on ${hostname()}`;
  const { token } = await createToken({ db, actor: SYSTEM_ACTOR }, { name, role: "collector" });
  writePrivately(file, token);
  return token;
}
