import { resolvePolicy } from "@/lib/policy/resolve";
import { LANGUAGES, type ScanFinding, type ScanLanguage } from "../addons/scan/finding";
import { localScanner } from "../addons/scan/local-scanner";
import type { ParsedPolicy } from "./policy";

export interface ScanOptions {
  language: ScanLanguage;
  /** From `parsePolicy` or `presetPolicy`. Default: the `default` preset. */
  policy?: ParsedPolicy;
  /** Where the code would start, and may delete. Default: the current folder, unless that is `/` or HOME. */
  scratch?: string;
}

/** Checks source without running it. Code that does not parse is an error-level finding, and never a rejection. */
export async function scanCode(code: string, options: ScanOptions): Promise<ScanFinding[]> {
  if (typeof code !== "string") throw new TypeError('Code is text. Read its file with "utf8".');
  if (!LANGUAGES.includes(options?.language))
    throw new TypeError(`language must be one of ${LANGUAGES.join(", ")}.`);
  const { language, policy, scratch } = options;
  if (policy !== undefined && !policy?.document)
    throw new TypeError("policy must come from parsePolicy or presetPolicy.");
  const scan = await localScanner(resolvePolicy(policy?.document ?? { version: 1 }), scratch);
  return scan(code, language);
}
