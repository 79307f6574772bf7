import { readFileSync } from "node:fs";

/** A process's resident size: now (`VmRSS`), or at its peak (`VmHWM`). */
export function megabytesOf(pid: number | undefined, field: "VmRSS" | "VmHWM"): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1000;
}
