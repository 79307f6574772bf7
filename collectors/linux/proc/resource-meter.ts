import type { ResourceSample, RunResources } from "@/lib/events/types";
import type { Usage } from "../wait";
import { readProportionalBytes } from "./memory";
import { countOpenFiles } from "./open-files";
import { SampleSeries } from "./sample-series";
import type { ProcessStat } from "./stat";
import { UsageLedger } from "./usage-ledger";

/** What the kernel counted for the whole job, which covers the processes that no sample met. */
export interface KernelTotals extends Usage {
  peakProcesses: number;
}

/** How much resident memory one sample has the kernel walk page by page: some tens of milliseconds' worth. */
const WALK_BUDGET_BYTES = 2 ** 31;

/** The kernel counts CPU time in ticks of 10 ms, and one tick in a shorter time would look like many processors. */
const MIN_INTERVAL_MS = 10;

const now = (): number => process.uptime() * 1000;

/** Turns samples of a job's processes into its resource figures, in constant memory. */
export class ResourceMeter {
  private readonly startedAt = now();
  private readonly ledger = new UsageLedger();
  private readonly series = new SampleSeries();
  private readonly peak = { rssBytes: 0, processes: 0, files: 0, sockets: 0 };
  private sampledAt = this.startedAt;

  /** For a job that is already running, whose earlier CPU time is no part of the first sample. */
  join(pids: number[]): void {
    this.ledger.update(pids);
    this.sample(pids);
  }

  sample(pids: number[]): ResourceSample {
    const cpuBefore = this.ledger.total.cpuSeconds;
    const live = this.ledger.update(pids).filter(({ state, threads }) => state !== "Z" || threads > 1);
    const at = now();
    const elapsedSeconds = Math.max(at - this.sampledAt, MIN_INTERVAL_MS) / 1000;
    this.sampledAt = at;

    const sample = {
      at_ms: Math.round(at - this.startedAt),
      rss_bytes: residentBytesOf(live),
      cpu_percent: Math.round((100 * (this.ledger.total.cpuSeconds - cpuBefore)) / elapsedSeconds),
      processes: live.length,
    };
    this.series.add(sample);

    const open = live.map(({ pid }) => countOpenFiles(pid));
    this.peak.rssBytes = Math.max(this.peak.rssBytes, sample.rss_bytes);
    this.peak.processes = Math.max(this.peak.processes, sample.processes);
    this.peak.files = Math.max(this.peak.files, sum(open.map(({ files }) => files)));
    this.peak.sockets = Math.max(this.peak.sockets, sum(open.map(({ sockets }) => sockets)));
    return sample;
  }

  finish(totals?: KernelTotals): RunResources {
    const sampled = this.ledger.total;
    return {
      peak_rss_bytes: Math.max(this.peak.rssBytes, totals?.peakRssBytes ?? 0),
      cpu_seconds: Math.round(1000 * Math.max(sampled.cpuSeconds, totals?.cpuSeconds ?? 0)) / 1000,
      read_bytes: Math.max(sampled.readBytes, totals?.readBytes ?? 0),
      write_bytes: Math.max(sampled.writeBytes, totals?.writeBytes ?? 0),
      peak_processes: Math.max(this.peak.processes, totals?.peakProcesses ?? 0),
      peak_open_files: this.peak.files,
      peak_sockets: this.peak.sockets,
      samples: this.series.samples(),
    };
  }
}

/**
 * Counts once the pages that forked workers share. Past the budget, the remaining processes are taken to
 * share as much as the ones that were walked.
 */
function residentBytesOf(processes: ProcessStat[]): number {
  const sizes = processes.map(({ rssBytes }) => rssBytes).sort((a, b) => b - a);
  const [largest = 0, second = 0] = sizes;
  // Nothing much can be shared when one process has nearly all of the memory.
  if (second * processes.length < largest / 10) return sum(sizes);

  let walked = 0;
  let proportional = 0;
  for (const { pid, rssBytes } of processes.toSorted((a, b) => b.rssBytes - a.rssBytes)) {
    if (walked >= WALK_BUDGET_BYTES) break;
    walked += rssBytes;
    proportional += readProportionalBytes(pid) ?? rssBytes;
  }
  return walked === 0 ? 0 : Math.max(largest, Math.round((sum(sizes) * proportional) / walked));
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
