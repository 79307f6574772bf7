import { createRequire } from "node:module";
import { builtFile } from "@/collectors/linux/built-files";
import type * as Scanner from "./scanner";

export function loadScanner(): typeof Scanner {
  const file = builtFile("scan/scanner.js");
  return createRequire(file)(file) as typeof Scanner;
}
