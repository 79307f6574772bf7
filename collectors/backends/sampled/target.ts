import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { readCommandLine } from "@/collectors/linux/proc/command-line";
import type { OpenFile } from "@/collectors/linux/proc/open-files";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { readStat, type ProcessStat } from "@/collectors/linux/proc/stat";
import { codeOf, messageOf, UserError } from "@/lib/node/system/errors";
import { isRunning, type Identity } from "./process-control";
import { viewOf } from "./processes";
import { readStdio } from "./sampler";
import { descendantsOf, membersOf, readCgroup, type Scope } from "./scope";
import { foldersOf, type WatchedFolders } from "./watched-context";

/** Where the unified, the hybrid and the legacy layout keep systemd's tree. */
const CGROUP_ROOTS = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd"];
const SYSTEMCTL_TIMEOUT_MS = 30_000;

/** A running job that something else started. */
export interface Target {
  /** The process whose command, folder and environment stand for the job's. */
  main: Identity;
  command: string[];
  folders: WatchedFolders;
  /** The streams that it was given. */
  stdio: OpenFile[];
  /** For a unit: its path below the root cgroup. */
  cgroup?: string;
  scope: Scope;
  /** Asked when the job has no process: a unit can be between two of its commands. */
  willGoOn(): Promise<boolean>;
}

function ledBy(main: ProcessStat): Pick<Target, "main" | "command" | "folders" | "stdio"> {
  const argv = readCommandLine(main.pid);
  return {
    main,
    command: argv[0] ? argv : [main.name || "unknown"],
    folders: foldersOf(main.pid),
    stdio: readStdio(main.pid),
  };
}

function collectorAndAncestors(): number[] {
  const line: number[] = [];
  for (let pid = process.pid; pid > 0 && !line.includes(pid); pid = readStat(pid)?.ppid ?? 0) line.push(pid);
  return line;
}

export function findProcess(text: string): Target {
  if (!/^[1-9]\d{0,9}$/.test(text)) throw new UserError(`--pid takes a process id, not "${text}".`);
  const pid = Number(text);
  if (pid === 1) throw new UserError("Process 1 is the init system, and every process would be its job.");
  if (collectorAndAncestors().includes(pid)) {
    throw new UserError(`Process ${pid} is the collector or an ancestor of it. Watch it from outside.`);
  }
  const main = readStat(pid);
  if (!main) throw new UserError(`There is no process ${pid}.`);
  if (!isRunning(main)) throw new UserError(`Process ${pid} has already ended.`);
  const owner = fieldOf(readProcText(`${pid}/status`) ?? "", "Tgid") ?? text;
  if (owner !== text) throw new UserError(`${pid} is a thread. Its process is ${owner}.`);
  if (main.session === 0 && main.rssBytes === 0 && readCommandLine(viewOf(main)).length === 0) {
    throw new UserError(`Process ${pid} is a kernel thread.`);
  }
  return { ...ledBy(main), scope: descendantsOf(main), willGoOn: async () => false };
}

async function showUnit(name: string, ofUser: boolean): Promise<Record<string, string | undefined>> {
  const properties = "--property=LoadState,ActiveState,ControlGroup,MainPID";
  const args = [...(ofUser ? ["--user"] : []), "show", properties, "--", name];
  try {
    const { stdout } = await promisify(execFile)("systemctl", args, { timeout: SYSTEMCTL_TIMEOUT_MS });
    return Object.fromEntries(stdout.split("\n").map((line) => line.split(/=(.*)/, 2)));
  } catch (error) {
    const said = error instanceof Error && "stderr" in error ? String(error.stderr).trim() : "";
    const cause = codeOf(error) === "ENOENT" ? "there is no systemctl here" : said || messageOf(error);
    throw new UserError(`Cannot ask systemd about ${name}: ${cause}\nWithout systemd, use --pid.`);
  }
}

export async function findUnit(name: string, ofUser: boolean): Promise<Target> {
  if (!/^[^*?[\s]+$/.test(name)) throw new UserError(`--unit takes the name of one unit, not "${name}".`);
  const { LoadState, ActiveState, ControlGroup, MainPID } = await showUnit(name, ofUser);
  if (LoadState === "not-found") {
    throw new UserError(`There is no unit ${name}.${ofUser ? "" : " For a user's own unit, add --user."}`);
  }
  const notRunning = new UserError(`The unit ${name} has no running process: it is ${ActiveState}.`);
  if (!ControlGroup) throw notRunning;
  const folder = CGROUP_ROOTS.map((root) => root + ControlGroup).find((path) =>
    existsSync(`${path}/cgroup.procs`),
  );
  if (!folder) throw new UserError(`The cgroup of ${name}, ${ControlGroup}, is not under /sys/fs/cgroup.`);
  const pids = readCgroup(folder);
  if ([1, ...collectorAndAncestors()].some((pid) => pids.includes(pid))) {
    throw new UserError(`The unit ${name} holds the collector or an ancestor of it. Watch it from outside.`);
  }

  const scope = membersOf(folder);
  const members = scope();
  const main = members.find(({ pid }) => pid === Number(MainPID)) ?? members[0];
  if (!main) throw notRunning;
  return { ...ledBy(main), cgroup: ControlGroup, scope, willGoOn: () => unitGoesOn(name, ofUser, scope) };
}

export async function unitGoesOn(name: string, ofUser: boolean, scope: Scope): Promise<boolean> {
  const now = await showUnit(name, ofUser).catch(() => undefined);
  return /^(de)?activating$/.test(now?.ActiveState ?? "") || scope().length > 0;
}
