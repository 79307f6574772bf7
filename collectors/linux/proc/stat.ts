import { readProcText } from "./read";
import { kernelUnits } from "./units";

export interface ProcessStat {
  pid: number;
  name: string;
  /** One letter, as `ps` shows it: `R`, `S`, `T`, `Z` and so on. */
  state: string;
  ppid: number;
  processGroup: number;
  session: number;
  /** The device number of its controlling terminal, or 0. */
  terminal: number;
  /** -1 without a terminal. */
  terminalForegroundGroup: number;
  threads: number;
  /** With `pid`, this tells a process from a later one that got the same number. */
  startTicks: number;
  cpuSeconds: number;
  /** Of the descendants that it has waited for. */
  childCpuSeconds: number;
  rssBytes: number;
}

/** Numbered as in proc_pid_stat(5). */
const FIELD = {
  state: 3,
  ppid: 4,
  processGroup: 5,
  session: 6,
  terminal: 7,
  terminalForegroundGroup: 8,
  userTicks: 14,
  systemTicks: 15,
  childUserTicks: 16,
  childSystemTicks: 17,
  threads: 20,
  startTicks: 22,
  rssPages: 24,
} as const;

export function readStat(pid: number): ProcessStat | undefined {
  const text = readProcText(`${pid}/stat`);
  if (!text) return undefined;

  // The name can hold any character, but no later field holds a parenthesis.
  const nameEnd = text.lastIndexOf(")");
  const fields = text.slice(nameEnd + 2).split(" ");
  const field = (name: keyof typeof FIELD): number => Number(fields[FIELD[name] - FIELD.state]);
  const { pageBytes, ticksPerSecond } = kernelUnits();

  return {
    pid,
    name: text.slice(text.indexOf("(") + 1, nameEnd),
    state: text.charAt(nameEnd + 2),
    ppid: field("ppid"),
    processGroup: field("processGroup"),
    session: field("session"),
    terminal: field("terminal"),
    terminalForegroundGroup: field("terminalForegroundGroup"),
    threads: field("threads"),
    startTicks: field("startTicks"),
    cpuSeconds: (field("userTicks") + field("systemTicks")) / ticksPerSecond,
    childCpuSeconds: (field("childUserTicks") + field("childSystemTicks")) / ticksPerSecond,
    rssBytes: field("rssPages") * pageBytes,
  };
}
