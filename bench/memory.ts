import { readFileSync } from "node:fs";

/** A process's resident size: now (`VmRSS`), or at its peak (`VmHWM`). */
export function megabytesOf(pid: number | undefined, field: "VmRSS" | "VmHWM"): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1000;
}

/** With room to spare, V8 lets garbage pile up, which would pass for growth. A million kept events would not fit. */
export const CAPPED_HEAP = { NODE_OPTIONS: "--max-old-space-size=128" };
