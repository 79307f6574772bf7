import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inCheckout } from "../rig";
import { median, summarise } from "../statistics";
import { grouped, scaled, type Case } from "./case";

const FILES_A_FOLDER = 20;
/** Sizes run evenly from here down to one byte, about as source files do. */
const LARGEST_BYTES = 16 * 1024;
const LIMIT = 0.2;
/** A file that has only just been written is read again by the next snapshot. */
const SETTLING_MS = 100;

export const snapshot: Case = async (rig, settings) => {
  const files = scaled(20_000, settings);
  const tree = join(rig.folder, "tree");
  for (let n = 0; n < files; n++) {
    const folder = join(tree, `package-${Math.floor(n / 1000)}`, `folder-${Math.floor(n / FILES_A_FOLDER)}`);
    if (n % FILES_A_FOLDER === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${n}.js`), randomBytes(1 + ((n * 7919) % LARGEST_BYTES)));
  }
  await sleep(SETTLING_MS);

  const command = [process.execPath, inCheckout("dist/cli.js"), "workspace", "snapshot", tree];
  const [first, second]: [number[], number[]] = [[], []];
  for (let round = 0; round < (settings.rounds ?? 5); round++) {
    // Or the first snapshot would pay for writing out the tree, and for removing the last store.
    execFileSync("sync", ["--file-system", tree]);
    first.push(await rig.time(command));
    second.push(await rig.time(command));
    rmSync(join(rig.folder, "home/workspaces"), { recursive: true });
  }
  rmSync(tree, { recursive: true });
  const ratio = median(second) / median(first);
  return {
    title: `A second snapshot of ${grouped(files)} unchanged files`,
    rounds: first.length,
    cells: { collector: summarise(second, "ms", 0) },
    result: `${ratio.toFixed(3)} of the first's ${median(first).toFixed(0)} ms`,
    target: `at most ${LIMIT}`,
    met: ratio <= LIMIT,
  };
};
