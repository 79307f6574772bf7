import { UserError } from "@/lib/node/system/errors";
import { formatSize, parseSize } from "@/lib/text/sizes";

export interface Limits {
  memoryBytes?: number;
  /** Of one core. */
  cpuPercent?: number;
  /** Processes and threads together. */
  maxTasks?: number;
}

/** The launcher is under the limit too, until it becomes the job. */
const MIN_MEMORY_BYTES = 32 * 2 ** 20;
const MAX_MEMORY_BYTES = 2 ** 50;
const MAX_CPU_PERCENT = 1_000_000;
/** Within the four million that the kernel can count. */
const MAX_TASKS = 4_000_000;

function parseMemory(text: string): number {
  const size = parseSize(text);
  if (!size) throw new UserError(`--memory takes a size such as 512M or 2G, not "${text}".`);
  const { bytes, unit } = size;
  if (bytes < MIN_MEMORY_BYTES) {
    const reason = unit ? "starting a job takes that much" : "a number without a unit is bytes";
    throw new UserError(
      `--memory must be at least ${formatSize(MIN_MEMORY_BYTES)}, not "${text}": ${reason}.`,
    );
  }
  if (bytes > MAX_MEMORY_BYTES) {
    throw new UserError(`--memory can be at most ${formatSize(MAX_MEMORY_BYTES)}, not "${text}".`);
  }
  return bytes;
}

/** A bare number is refused: it means cores to some tools and percent to others. */
function parseCpu(text: string): number {
  const percent = Number(/^(\d+)%$/.exec(text)?.[1]);
  if (percent >= 1 && percent <= MAX_CPU_PERCENT) return percent;
  throw new UserError(
    `--cpu takes a whole percentage of one core, from 1% to ${MAX_CPU_PERCENT}%, such as 50% or 200%, not "${text}".`,
  );
}

function parseTasks(text: string): number {
  const count = /^\d+$/.test(text) ? Number(text) : NaN;
  if (count >= 1 && count <= MAX_TASKS) return count;
  throw new UserError(`--max-tasks takes a whole number from 1 to ${MAX_TASKS}, not "${text}".`);
}

export function parseLimits(flags: { memory?: string; cpu?: string; maxTasks?: string }): Limits {
  const limits: Limits = {};
  if (flags.memory !== undefined) limits.memoryBytes = parseMemory(flags.memory);
  if (flags.cpu !== undefined) limits.cpuPercent = parseCpu(flags.cpu);
  if (flags.maxTasks !== undefined) limits.maxTasks = parseTasks(flags.maxTasks);
  return limits;
}
