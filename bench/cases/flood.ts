import { createReadStream, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { readMemory } from "@/collectors/linux/proc/memory";
import type { AuditEvent } from "@/lib/events/types";
import type { Rig } from "../rig";
import { summarise } from "../statistics";
import { grouped, scaled, type Case } from "./case";

const PATHS = 1_000_000;
const FOLDERS = 1000;
const LIMIT_MB = 150;
const POLL_MS = 10;

export const flood: Case = async (rig, settings) => {
  const root = join(rig.scratch, "flood");
  for (let folder = 0; folder < FOLDERS; folder++)
    mkdirSync(join(root, `shard-${folder}`), { recursive: true });
  const paths = scaled(PATHS, settings);

  // The reads that Python makes by itself.
  const baseline = (await floodOnce(rig, root, 0)).reads;
  const rounds = settings.rounds ?? 3;
  const peaks: number[] = [];
  const counts = new Set<number>();
  for (let round = 0; round < rounds; round++) {
    const { peakMb, reads } = await floodOnce(rig, root, paths);
    peaks.push(peakMb);
    counts.add(reads - baseline);
  }

  const highest = Math.max(...peaks);
  return {
    title: `Peak memory, ${grouped(paths)} distinct paths`,
    rounds,
    cells: { collector: summarise(peaks, "MB", 0) },
    result: `${highest.toFixed(0)} MB at most; ${[...counts].map(grouped).join(" or ")} reads counted`,
    target: `under ${LIMIT_MB} MB; all counted`,
    met: highest < LIMIT_MB && counts.size === 1 && counts.has(paths),
  };
};

async function floodOnce(rig: Rig, root: string, paths: number): Promise<{ peakMb: number; reads: number }> {
  const log = join(rig.folder, "flood.jsonl");
  rmSync(log, { force: true });
  let peakBytes = 0;
  let poll: NodeJS.Timeout | undefined;
  // The kernel keeps the high-water mark, so polling can miss only the last few milliseconds.
  const watch = (pid: number): void => {
    poll = setInterval(() => (peakBytes = readMemory(pid)?.peakRssBytes ?? peakBytes), POLL_MS);
  };
  const command = rig.command("collector", rig.python("flood.py", root, paths), ["--audit-log", log]);
  await rig.time(command, watch).finally(() => clearInterval(poll));

  let reads = 0;
  for await (const line of createInterface({ input: createReadStream(log) })) {
    const { kind, count } = JSON.parse(line) as AuditEvent;
    if (kind === "fs_read") reads += count;
  }
  return { peakMb: peakBytes / 1e6, reads };
}
