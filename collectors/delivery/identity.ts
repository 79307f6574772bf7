// Which console something belongs to. A console's URL can change, and another console can take its URL over.
import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { readText, replaceFile } from "@/lib/node/system/files";
import type { ConsoleConfig } from "./config";

export interface Owner {
  url: string;
  /** Made with the console's database. Unknown until this machine has heard from it. */
  console_id?: string;
  /** A token is good for one console only, so this tells a console that has moved before it was ever reached. */
  token_digest?: string;
}

/** As the console spells an analysis in its list of holds. */
export const digestOf = (text: string): string =>
  createHash("sha256").update(text).digest("hex").slice(0, 32);

export const isConsoleId = (value: unknown): value is string =>
  typeof value === "string" && /^[\da-f-]{36}$/.test(value);

export const consolesFolder = (spoolFolder: string): string => join(spoolFolder, "consoles");
export const addressesFolder = (spoolFolder: string): string => join(spoolFolder, "addresses");

const addressFile = (spoolFolder: string, address: string): string =>
  join(addressesFolder(spoolFolder), digestOf(address));

/** The console that last answered at a URL, or to a token. */
function lookUp(spoolFolder: string, address: string | undefined): string | undefined {
  const id = address === undefined ? undefined : readText(addressFile(spoolFolder, address));
  return isConsoleId(id) ? id : undefined;
}

/** Adds the console's id, as far as this machine knows it. */
export function identify(spoolFolder: string, owner: Owner): Owner {
  return {
    ...owner,
    console_id: owner.console_id ?? lookUp(spoolFolder, owner.token_digest) ?? lookUp(spoolFolder, owner.url),
  };
}

export function ownerOf(spoolFolder: string, { url, token }: ConsoleConfig): Owner {
  return identify(spoolFolder, { url, token_digest: digestOf(token) });
}

export function rememberAddresses(spoolFolder: string, { url, token_digest }: Owner, id: string): void {
  for (const address of [url, token_digest ?? url]) {
    if (lookUp(spoolFolder, address) === id) continue;
    mkdirSync(addressesFolder(spoolFolder), { recursive: true, mode: 0o700 });
    replaceFile(addressFile(spoolFolder, address), id);
  }
}

export function isSameConsole(one: Owner, other: Owner): boolean {
  if (one.console_id && other.console_id) return one.console_id === other.console_id;
  return one.url === other.url || (one.token_digest !== undefined && one.token_digest === other.token_digest);
}

/** Only ids can show this. Another URL and another token may still lead to the same console. */
export function isAnotherConsole(one: Owner, other: Owner): boolean {
  return !!one.console_id && !!other.console_id && one.console_id !== other.console_id;
}

/** For a message about something that the console in use may not be given. */
export function describeOtherConsole({ url, console_id }: Owner, inUse?: Owner): string {
  const which =
    url === inUse?.url
      ? `the console that was at ${url} before this one.`
      : `the console at ${url}. To reach that one, set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN for it.`;
  const here = inUse ? ` To send it to the console in use instead, run: flush --from ${url}.` : "";
  return `it is for ${which}${here} If that console is gone for good, run: consoles forget ${console_id ?? url}`;
}
