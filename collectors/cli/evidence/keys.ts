import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { publicKeysIn } from "@/lib/evidence/signing";
import { messageOf, orUndefined, UserError } from "@/lib/node/system/errors";
import { ownFolders, SEAL_PUBLIC_KEYS } from "@/lib/node/system/folders";
import { readLines } from "@/lib/node/system/text-lines";

const MAX_LINE_LENGTH = 2 ** 20;
const JSON_ESCAPES = /\\(?:[nr/]|u[\da-fA-F]{4})/g;

/** Takes a PEM file, or the console's reply, which is JSON with PEM inside. */
export async function readKeys(file: string): Promise<KeyObject[]> {
  let text = "";
  for await (const line of readLines(file, MAX_LINE_LENGTH)) if (line.trim()) text += `${line.trim()}\n`;
  try {
    const keys = publicKeysIn(text.replace(JSON_ESCAPES, (escape) => String(JSON.parse(`"${escape}"`))));
    if (keys.length > 0) return keys;
  } catch (error) {
    throw new UserError(`The key file ${file} is of no use: ${messageOf(error)}.`);
  }
  throw new UserError(`The key file ${file} holds no key in PEM form.`);
}

/** The keys of the console on this machine, if there is one. */
export async function ownKeys(): Promise<KeyObject[]> {
  const file = join(ownFolders().config, SEAL_PUBLIC_KEYS);
  return existsSync(file) ? readKeys(file) : [];
}

/** The keys that a bundle carries. Damaged ones count as none, so its signatures then fail. */
export function offeredKeys(text: string): KeyObject[] {
  return orUndefined(() => publicKeysIn(text)) ?? [];
}
