// Killing the emulator loses whatever the guest's kernel had not yet written to its disk, as a power cut does.
// Run it with `npm run test:vm -- power-cuts`. POWER_CUTS sets the number of cuts.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { ensureImage } from "../../scripts/vm/image";
import { driveOf, emulated, makePayload } from "../../scripts/vm/machine";
import { runTool } from "../../scripts/vm/tools";
import { openDatabase } from "../../server/database";
import { seedEmptyDatabase } from "../support/empty-database";
import { makeDice } from "../support/faults/dice";
import { temporaryFolder } from "../support/temporary-folder";

const CUTS = Number(process.env.POWER_CUTS ?? 20);
const MINUTES_A_BOOT = 10;

/** Gives each loss that it found, and how much had been acknowledged. It stops at the first boot that finds one. */
async function cutPower(cuts: number, nodeOptions = "") {
  const [work, home] = [temporaryFolder(), temporaryFolder()];
  await seedEmptyDatabase(home);
  await (await openDatabase(undefined, join(home, "data"), () => {})).close();
  const data = join(work, "data.ext4");
  runTool("mkfs.ext4", "-q", "-F", "-d", home, data, "2G");
  const payload = await makePayload(work, (folder) => {
    cpSync("tests/vm/power-cut-guest.mjs", join(folder, "guest.mjs"));
    cpSync("tests/support/no-fsync.cjs", join(folder, "no-fsync.cjs"));
  });
  const script = `mount /dev/vdb /opt -o ro && mount /dev/vdc /mnt && busybox ip link set lo up && NODE_OPTIONS=${nodeOptions} /opt/node /opt/guest.mjs`;
  const { disk, kernel, initrd } = ensureImage();
  const dice = makeDice("power", "cuts");
  const [runs, verdicts, losses] = [new Map<string, number>(), new Set<string>(), [] as string[]];

  for (let boot = 0; boot <= cuts && losses.length === 0; boot++) {
    const qemu = spawn("qemu-system-x86_64", [
      ...[...emulated(), "-kernel", kernel, "-initrd", initrd, "-serial", "stdio", "-monitor", "none"],
      ...[
        "-append",
        `root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off init=/bin/sh -- -c "${script}"`,
      ],
      ...[
        "-drive",
        driveOf(disk),
        "-drive",
        driveOf(payload),
        "-drive",
        driveOf(data, { keepsWrites: true }),
      ],
    ]);
    onTestFinished(() => void qemu.kill("SIGKILL"));
    const closed = once(qemu, "close");
    let [untilCut, wasChecked, printed] = [dice.between(4, 25), false, ""];
    for await (const line of createInterface(qemu.stdout)) {
      printed = `${printed}${line}\n`.slice(-3000);
      const { run, events, verdict, stored, failure } = /^@.*\}$/.test(line) ? JSON.parse(line.slice(1)) : {};
      if (run) runs.set(run, events);
      if (verdict) verdicts.add(verdict);
      if (failure) losses.push(`boot ${boot}: ${failure}\n${printed}`);
      if (stored) {
        wasChecked = true;
        for (const [id, count] of runs)
          if (!(stored.counts[id] >= count)) losses.push(`boot ${boot}: run ${id} lost events`);
        for (const id of verdicts)
          if (!stored.decided.includes(id)) losses.push(`boot ${boot}: task ${id} lost its verdict`);
        const sum = Object.values(stored.counts).reduce((total, count) => total + count, 0);
        if (sum !== stored.total)
          losses.push(`boot ${boot}: the summary has ${stored.total} events, and the runs ${sum}`);
        console.log(`Boot ${boot} found ${stored.total} events and ${stored.decided.length} verdicts.`);
      }
      if (losses.length > 0 || (stored && boot === cuts)) qemu.kill("SIGKILL");
      else if ((run || verdict) && --untilCut === 0)
        setTimeout(() => qemu.kill("SIGKILL"), dice.between(0, 1) * dice.between(0, 500));
    }
    await closed;
    if (!wasChecked && losses.length === 0)
      throw new Error(`The guest ended before it had reported:\n${printed}`);
  }
  return {
    losses,
    events: [...runs.values()].reduce((sum, count) => sum + count, 0),
    verdicts: verdicts.size,
  };
}

test(
  `the embedded database keeps all that it acknowledged through ${CUTS} power cuts`,
  { timeout: (CUTS + 1) * MINUTES_A_BOOT * 60_000 },
  async () => {
    const { losses, events, verdicts } = await cutPower(CUTS);
    console.log(`${events} events and ${verdicts} verdicts were acknowledged.`);
    expect(losses).toEqual([]);
    expect(verdicts).toBeGreaterThan(0);
  },
);

test(
  "with syncing switched off, the same test finds a loss",
  { timeout: 4 * MINUTES_A_BOOT * 60_000 },
  async () => {
    const { losses } = await cutPower(3, "--require=/opt/no-fsync.cjs");
    console.log(losses.slice(0, 3).join("\n"));
    expect(losses[0]).toMatch(/^boot [1-3]: /);
  },
);
