// The entry of dist/scan/scanner.js. It is a file apart so that only a scan pays for loading it.
import { basename, join } from "node:path";
import { FileScan } from "./file-scan";
import { openParsers, type Parse } from "./parsers";
import type { Rules } from "./site";

export { RE2JS } from "re2js";
export { verifyCommand } from "./verify-command";

let parsers: Promise<Parse> | undefined;

/** Gives a way to start the scan of one file, whose relative paths start at `folder`. */
export async function openScanner(rules: Rules): Promise<(folder: string) => FileScan> {
  const parse = await (parsers ??= openParsers((file) => join(__dirname, basename(file))));
  return (folder) => new FileScan(parse, rules, folder);
}
