import { findScratch, realHome } from "@/collectors/sandbox/view/host-facts";
import type { Policy } from "@/lib/policy/resolve";
import type { ScanFinding, ScanLanguage } from "./finding";
import { loadScanner } from "./load";

/** Scans code as if it were started in its scratch folder, on this machine. */
export async function localScanner(
  policy: Policy,
  chosenScratch: string | undefined,
): Promise<(code: string, language: ScanLanguage) => ScanFinding[]> {
  const scratch = findScratch(chosenScratch) ?? "/nonexistent";
  const newScan = await loadScanner().openScanner({ policy: policy.scan, home: realHome(), scratch });
  return (code, language) => newScan(scratch).file(code, language).findings;
}
