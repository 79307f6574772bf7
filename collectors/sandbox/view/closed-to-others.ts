import type { Stats } from "node:fs";

const OTHERS_MAY = { read: 0o004, enter: 0o001 } as const;

/** Whether only its owner or group could read this file, or get into this folder. */
export function isClosedToOthers(status: Stats | undefined): boolean {
  return status !== undefined && !(status.mode & (status.isDirectory() ? OTHERS_MAY.enter : OTHERS_MAY.read));
}
