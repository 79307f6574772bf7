import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import { PATH_MAX } from "@/collectors/linux/constants";
import { fieldOf, readProcLink, readProcText } from "@/collectors/linux/proc/read";
import type { ProcessStat } from "@/collectors/linux/proc/stat";
import { kernelUnits } from "@/collectors/linux/proc/units";
import { realPath } from "@/collectors/linux/second-names";
import { realHome } from "@/collectors/sandbox/view/host-facts";
import { orUndefined } from "@/lib/node/system/errors";
import { expandPath, type RunContext } from "@/lib/policy/context";
import { splitPattern } from "@/lib/policy/path-pattern";
import type { Policy } from "@/lib/policy/resolve";

/** The places that belong to a process which something else started. */
export interface WatchedFolders {
  home: string;
  /** Its account's home and the collector's, where the same names are as secret. */
  otherHomes: string[];
  temporary: string;
  current: string | undefined;
  /** Its account, if that is not the collector's. */
  user?: { uid: number; gid: number };
  /** Its environment, which says where its tools are. */
  variables: Record<string, string>;
}

/** This machine's own accounts, by user id. */
export function accounts(): Map<string | undefined, { name?: string; home: string; gid: number }> {
  const lines = orUndefined(() => readFileSync("/etc/passwd", "utf8").split("\n")) ?? [];
  const fields = lines.map((line) => line.split(":")).reverse();
  return new Map(
    fields.flatMap(([name, , uid, gid, , home]) =>
      home ? [[uid, { name, home: realPath(home), gid: Number(gid) }]] : [],
    ),
  );
}

export function foldersOf(pid: number): WatchedFolders {
  return foldersFrom({
    environment: (readProcText(`${pid}/environ`) ?? "").split("\0"),
    uid: fieldOf(readProcText(`${pid}/status`) ?? "", "Uid"),
    current: readProcLink(`${pid}/cwd`),
  });
}

export function foldersFrom(facts: {
  environment: string[];
  uid?: string;
  current?: string;
}): WatchedFolders {
  const { environment: variables, uid, current } = facts;
  const folderIn = (name: string): string | undefined => {
    const value = variables.find((variable) => variable.startsWith(`${name}=/`))?.slice(name.length + 1);
    return value && value.length < PATH_MAX ? realPath(value) : undefined;
  };
  const account = accounts().get(uid);
  const isCollectors = uid === undefined || Number(uid) === process.getuid?.();
  const homes = [folderIn("HOME"), account?.home, realHome()].flatMap((path) => path ?? []);
  const [home = "/", ...otherHomes] = new Set(homes);
  const temporary = folderIn("TMPDIR");
  return {
    home,
    otherHomes,
    temporary: temporary && ![...homes, "/"].includes(temporary) ? temporary : realPath("/tmp"),
    current,
    // systemd gives a dynamic user a group with the same number.
    user: isCollectors ? undefined : { uid: Number(uid), gid: account?.gid ?? Number(uid) },
    variables: Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s))),
  };
}

/** systemd names the folders that it has made for a unit in these variables, with colons between. Each kind has its place. */
const UNIT_FOLDERS = {
  read: { CONFIGURATION_DIRECTORY: "/etc/", CREDENTIALS_DIRECTORY: "/run/credentials/" },
  write: {
    STATE_DIRECTORY: "/var/lib/",
    RUNTIME_DIRECTORY: "/run/",
    CACHE_DIRECTORY: "/var/cache/",
    LOGS_DIRECTORY: "/var/log/",
  },
};

/** The other folders that are there for the job. A lone process may have inherited the variables of its scheduler's unit. */
export function givenFolders(
  { variables, temporary }: WatchedFolders,
  isUnit: boolean,
): { read: string[]; write: string[] } {
  const named = (places: Record<string, string>): string[] =>
    Object.entries(isUnit ? places : {}).flatMap(([name, place]) =>
      (variables[name] ?? "")
        .split(":")
        .filter((path) => path.startsWith(place) && path.length < PATH_MAX)
        .map((path) => realPath(path))
        .filter((path) => path.startsWith(place)),
    );
  const hasNoOwn = temporary === realPath("/tmp");
  return {
    read: named(UNIT_FOLDERS.read),
    write: [...named(UNIT_FOLDERS.write), ...(hasNoOwn ? [realPath("/var/tmp")] : [])],
  };
}

/** Blocks the same paths in the account's real home. Otherwise starting a job with another HOME would unblock its keys. */
export function blockInOtherHomes(
  policy: Policy,
  context: RunContext,
  { otherHomes }: Pick<WatchedFolders, "otherHomes">,
): void {
  const blocked = [...policy.fs_reads.blocked_prefixes, ...policy.fs_writes.blocked_prefixes];
  for (const entry of new Set(blocked.filter((path) => path.startsWith("~/")))) {
    const { base } = splitPattern(entry);
    const path = expandPath(base, context);
    const others = otherHomes.map((home) => realPath(expandPath(base, { ...context, home })));
    context.aliases[path] = [...(context.aliases[path] ?? []), ...others];
  }
}

export function startTimeMs({ startTicks }: Pick<ProcessStat, "startTicks">): number {
  return Date.now() - 1000 * (uptime() - startTicks / kernelUnits().ticksPerSecond);
}
