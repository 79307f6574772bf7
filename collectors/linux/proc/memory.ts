import { fieldOf, readProcText } from "./read";

export interface ProcessMemory {
  rssBytes: number;
  peakRssBytes: number;
  swapBytes: number;
}

/** Undefined for a zombie too: it has no memory left. */
export function readMemory(pid: number): ProcessMemory | undefined {
  const status = readProcText(`${pid}/status`) ?? "";
  const rssBytes = bytesOf(status, "VmRSS");
  if (rssBytes === undefined) return undefined;
  return {
    rssBytes,
    peakRssBytes: bytesOf(status, "VmHWM") ?? rssBytes,
    swapBytes: bytesOf(status, "VmSwap") ?? 0,
  };
}

/**
 * Resident memory with each shared page split among its users, so that the figures of several processes
 * can be added. The kernel walks the page tables for this, so it costs more the larger the process is.
 */
export function readProportionalBytes(pid: number): number | undefined {
  return bytesOf(readProcText(`${pid}/smaps_rollup`) ?? "", "Pss");
}

function bytesOf(text: string, name: string): number | undefined {
  const kibibytes = fieldOf(text, name);
  return kibibytes === undefined ? undefined : Number(kibibytes) * 1024;
}
