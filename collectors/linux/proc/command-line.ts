import { readProcLink, readProcText } from "./read";

/** Empty for a zombie or a kernel thread too. */
export function readCommandLine(pid: number): string[] {
  return splitCommandLine(readProcText(`${pid}/cmdline`) ?? "");
}

export function splitCommandLine(text: string): string[] {
  if (!text) return [];
  // A program that has rewritten its title may leave out the last terminator.
  return (text.endsWith("\0") ? text.slice(0, -1) : text).split("\0");
}

/** The path of the executable. The kernel adds ` (deleted)` once the file is gone. */
export function readProgram(pid: number): string | undefined {
  return readProcLink(`${pid}/exe`);
}
