import { createRequire } from "node:module";
import { builtFile } from "../built-files";
import type * as Scanner from "./scanner";

export function loadScanner(): typeof Scanner {
  const file = builtFile("scan/scanner.js");
  return createRequire(file)(file) as typeof Scanner;
}
