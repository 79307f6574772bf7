import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** Where decoys go that must not lie under /tmp, because a job has a /tmp of its own. Every user can reach root's. */
export const BESIDE_TMP = process.getuid!() === 0 ? "/var/cache" : join(homedir(), ".cache");

/** A folder that is removed when the test ends. */
export function temporaryFolder(parent = tmpdir()): string {
  mkdirSync(parent, { recursive: true });
  const folder = realpathSync(mkdtempSync(join(parent, "sandbox-audit-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
