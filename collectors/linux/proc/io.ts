import { fieldOf, readProcText } from "./read";

/** Traffic to and from storage, as rusage counts it: reads served by the page cache are not in it. */
export interface ProcessIo {
  readBytes: number;
  writeBytes: number;
}

/** Includes the descendants that the process has waited for. */
export function readIo(pid: number): ProcessIo | undefined {
  const text = readProcText(`${pid}/io`);
  if (!text) return undefined;
  return {
    readBytes: Number(fieldOf(text, "read_bytes") ?? 0),
    writeBytes: Number(fieldOf(text, "write_bytes") ?? 0),
  };
}
