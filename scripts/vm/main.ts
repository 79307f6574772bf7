import { mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import { run } from "../bootstrap.js";
import { readVitestReport } from "../test/tally";
import { addTestCheckout } from "./checkout";
import { addComposeParts } from "./compose-payload";
import { ensureImage } from "./image";
import { boot, type GuestOptions } from "./machine";
import { requireTools } from "./tools";

/** Each has its own guest, and its own project in tests/vm/vitest.config.ts. */
const SUITES: Record<string, GuestOptions> = {
  kernel: { memoryMb: 3072, addToPayload: (folder) => addTestCheckout(folder, "x64") },
  compose: { memoryMb: 6144, addToPayload: addComposeParts },
};
const suite = process.env.VM_SUITE ?? "kernel";

/** The arguments go to Vitest, to choose files or tests. Gives the names of those that passed and failed. */
async function testInGuest(work: string, args: string[]): Promise<{ passed: string[]; failed: string[] }> {
  if (process.platform !== "linux" || process.arch !== "x64") {
    throw new UserError("The guest runs this machine's own Node, so this machine must be Linux on x64.");
  }
  requireTools("qemu-system-x86_64", "mkfs.ext4");
  const image = ensureImage();
  console.log("Booting the guest...");
  const socket = await boot(image, work, SUITES[suite] ?? {});

  const report = join(work, "report.json");
  const vitest = [
    "node_modules/vitest/vitest.mjs",
    "run",
    "--config=tests/vm/vitest.config.ts",
    `--project=${suite}`,
  ];
  const reporters = ["--reporter=verbose", "--reporter=json", `--outputFile.json=${report}`];
  const status = await run(process.execPath, [...vitest, ...reporters, ...args], { GUEST_SOCKET: socket });
  const { passed, failed, skipped } = readVitestReport(report);
  if (args.length === 0) failed.push(...skipped.map((name) => `${name} (skipped)`));
  if (status !== 0 && failed.length === 0) failed.push(`vitest: exit status ${status}`);
  return { passed, failed };
}

const work = mkdtempSync(join(tmpdir(), "sandbox-audit-vm-"));
process.on("exit", () => rmSync(work, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

try {
  const { passed, failed } = await testInGuest(work, process.argv.slice(2));
  for (const name of failed) console.log(`FAILED ${name}`);
  console.log(`${passed.length} passed, ${failed.length} failed`);
  process.exit(failed.length > 0 ? 1 : 0);
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  process.exit(2);
}
