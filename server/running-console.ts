import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { newSecret } from "@/lib/console/access/tokens/secret";
import { orUndefined } from "@/lib/node/system/errors";
import { readJson } from "@/lib/node/system/files";
import { writePrivately } from "./private-file";

const FILE = "running.json";
const doorSchema = z.object({ url: z.string(), token: z.string(), backupSocket: z.string().optional() });
export type Door = z.infer<typeof doorSchema>;

/**
 * The embedded database admits one process, so while a console holds it, commands go through the API.
 * The token dies with the console, and whoever can read it can read the database beside it too.
 */
export function openDoor(
  dataDir: string,
  url: string,
  backupSocket: string,
): { token: string; close(): void } {
  const file = join(dataDir, FILE);
  const token = newSecret();
  writePrivately(file, JSON.stringify({ url, token, backupSocket } satisfies Door));
  return { token, close: () => rmSync(file, { force: true }) };
}

/** A console that was killed leaves its file behind, so nobody may be there. */
export function findDoor(dataDir: string): Door | undefined {
  return orUndefined(() => doorSchema.parse(readJson(join(dataDir, FILE))));
}
