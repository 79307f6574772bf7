import { readBriefly } from "./files";

/** As much of a `#!` line as the kernel reads. */
const MAX_LINE = 255;

/** The interpreter that a script names, and its one argument if it has one. Undefined for any other file. */
export function readShebang(path: string): string[] | undefined {
  const [, interpreter, argument] =
    /^#![ \t]*(\S+)[ \t]*([^\n]*?)[ \t]*(?:\n|$)/.exec(readBriefly(path, MAX_LINE) ?? "") ?? [];
  return interpreter === undefined ? undefined : argument ? [interpreter, argument] : [interpreter];
}
