import { createReadStream, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { readMemory } from "@/collectors/linux/proc/memory";
import type { AuditEvent } from "@/lib/events/types";
import type { Rig } from "../rig";
import { median, summarise } from "../statistics";
import { grouped, scaled, type Case } from "./case";

const PATHS = 1_000_000;
const FOLDERS = 1000;
const LIMIT_MB = 200;
const GROWTH = 10;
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
  const times = { few: [] as number[], many: [] as number[] };
  for (let round = 0; round < rounds; round++) {
    times.few.push((await floodOnce(rig, root, Math.ceil(paths / GROWTH))).seconds);
    const { peakMb, reads, seconds } = await floodOnce(rig, root, paths);
    times.many.push(seconds);
    peaks.push(peakMb);
    counts.add(reads - baseline);
  }

  const highest = Math.max(...peaks);
  const memory = {
    title: `Peak memory, ${grouped(paths)} distinct paths`,
    rounds,
    cells: { collector: summarise(peaks, "MB", 0) },
    result: `${highest.toFixed(0)} MB at most; ${[...counts].map(grouped).join(" or ")} reads counted`,
    target: `under ${LIMIT_MB} MB; all counted`,
    met: highest < LIMIT_MB && counts.size === 1 && counts.has(paths),
  };
  const growth = median(times.many) / median(times.few);
  const time = {
    title: "Time for a tenth of those paths, and for all",
    rounds,
    cells: { collector: `${summarise(times.few, "s", 2)}; ${summarise(times.many, "s", 2)}` },
    result: `${growth.toFixed(1)} times as long`,
    target: `at most ${GROWTH}`,
    met: growth <= GROWTH,
  };
  return [memory, time];
};

async function floodOnce(
  rig: Rig,
  root: string,
  paths: number,
): Promise<{ peakMb: number; reads: number; seconds: number }> {
  const log = join(rig.folder, "flood.jsonl");
  rmSync(log, { force: true });
  let peakBytes = 0;
  let poll: NodeJS.Timeout | undefined;
  // The kernel keeps the high-water mark, so polling can miss only the last few milliseconds.
  const watch = (pid: number): void => {
    poll = setInterval(() => (peakBytes = readMemory(pid)?.peakRssBytes ?? peakBytes), POLL_MS);
  };
  const command = rig.command("collector", rig.python("flood.py", root, paths), ["--audit-log", log]);
  const wallMs = await rig.time(command, watch).finally(() => clearInterval(poll));

  let reads = 0;
  for await (const line of createInterface({ input: createReadStream(log) })) {
    const { kind, count } = JSON.parse(line) as AuditEvent;
    if (kind === "fs_read") reads += count;
  }
  return { peakMb: peakBytes / 1e6, reads, seconds: wallMs / 1000 };
}
