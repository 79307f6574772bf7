import { readIo } from "./io";
import { readStat, type ProcessStat } from "./stat";

export interface Usage {
  cpuSeconds: number;
  readBytes: number;
  writeBytes: number;
}

interface Entry {
  stat: ProcessStat;
  /** Includes the descendants that the process has waited for. */
  usage: Usage;
}

const NOTHING: Usage = { cpuSeconds: 0, readBytes: 0, writeBytes: 0 };

/**
 * Adds up the CPU and I/O of a changing set of processes. The kernel hands a process's figures to the parent
 * that waits for it, so the ledger keeps those of an exited process only when no ancestor is left to inherit them.
 */
export class UsageLedger {
  private entries = new Map<number, Entry>();
  private uninherited = NOTHING;
  /** A second lower bound, for parents that ignore SIGCHLD and so inherit nothing. */
  private ownCpuOfExited = 0;
  private highest = NOTHING;

  get total(): Usage {
    return this.highest;
  }

  /** Reads the processes, and returns those that still exist. */
  update(pids: number[]): ProcessStat[] {
    const current = this.read(pids);
    const survives = ({ stat }: Entry): boolean => current.get(stat.pid)?.stat.startTicks === stat.startTicks;

    for (const entry of this.entries.values()) {
      if (survives(entry)) continue;
      this.ownCpuOfExited += entry.stat.cpuSeconds;
      if (!this.ancestorsOf(entry).some(survives)) this.uninherited = add(this.uninherited, entry.usage);
    }
    this.entries = current;

    const entries = [...current.values()];
    const sum = entries.reduce((usage, entry) => add(usage, entry.usage), this.uninherited);
    const ownCpu = entries.reduce((seconds, { stat }) => seconds + stat.cpuSeconds, this.ownCpuOfExited);
    this.highest = {
      cpuSeconds: Math.max(this.highest.cpuSeconds, sum.cpuSeconds, ownCpu),
      readBytes: Math.max(this.highest.readBytes, sum.readBytes),
      writeBytes: Math.max(this.highest.writeBytes, sum.writeBytes),
    };
    return entries.map(({ stat }) => stat);
  }

  private read(pids: number[]): Map<number, Entry> {
    const entries = new Map<number, Entry>();
    for (const pid of pids) {
      const stat = readStat(pid);
      if (!stat) continue;
      const before = this.entries.get(pid);
      const io = readIo(pid) ?? (before?.stat.startTicks === stat.startTicks ? before.usage : NOTHING);
      entries.set(pid, { stat, usage: { ...io, cpuSeconds: stat.cpuSeconds + stat.childCpuSeconds } });
    }
    // Drop a process that was reaped during this loop: its usage may already be counted in its parent's.
    for (const pid of entries.keys()) if (entries.size > 1 && !readStat(pid)) entries.delete(pid);
    return entries;
  }

  private ancestorsOf(entry: Entry): Entry[] {
    const ancestors = new Set<Entry>();
    let parent = this.entries.get(entry.stat.ppid);
    while (parent && !ancestors.has(parent)) {
      ancestors.add(parent);
      parent = this.entries.get(parent.stat.ppid);
    }
    return [...ancestors];
  }
}

function add(a: Usage, b: Usage): Usage {
  return {
    cpuSeconds: a.cpuSeconds + b.cpuSeconds,
    readBytes: a.readBytes + b.readBytes,
    writeBytes: a.writeBytes + b.writeBytes,
  };
}
