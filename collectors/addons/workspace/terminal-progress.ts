import { isatty } from "node:tty";
import { clearProgress, showProgress } from "@/lib/node/system/progress";
import { counted } from "@/lib/text/counted";
import { formatSize } from "@/lib/text/sizes";
import type { WorkOptions } from "./types";

const STDERR = 2;

export async function withProgress<T>(work: (options: WorkOptions) => Promise<T>): Promise<T> {
  // Asked here, since opening `process.stderr` would change the flags of a pipe that a job shares.
  if (!isatty(STDERR)) return work({});
  const onProgress: WorkOptions["onProgress"] = ({ step, files, bytes }) =>
    showProgress(files + bytes === 0 ? step : `${step}: ${counted(files, "file")}, ${formatSize(bytes)}B`);
  return work({ onProgress }).finally(clearProgress);
}
