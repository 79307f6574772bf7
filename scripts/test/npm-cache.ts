import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../bootstrap.js";

/** An install with no lock file needs each dependency's list of versions, which `npm ci` does not keep. */
export async function cacheRuntimeDependencies(): Promise<number> {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8")) as { dependencies: unknown };
  const project = mkdtempSync(join(tmpdir(), "sandbox-audit-dependencies-"));
  try {
    writeFileSync(join(project, "package.json"), JSON.stringify({ dependencies }));
    return await run("npm", ["install", "--prefix", project, "--ignore-scripts", "--no-audit", "--no-fund"]);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}
