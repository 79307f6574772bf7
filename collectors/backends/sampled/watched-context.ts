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
import { isWithin } from "@/lib/text/path-map";

/** The places that belong to a process which something else started. */
export interface WatchedFolders {
  home: string;
  /** Its account's home and the collector's, where the same names are as secret. */
  otherHomes: string[];
  temporary: string;
  /** The other folders that are there for it, such as those that systemd made for its unit. */
  given: { read: string[]; write: string[] };
  current: string | undefined;
  /** Its account, if that is not the collector's. */
  user?: { uid: number; gid: number };
  /** Its environment, which says where its tools are. */
  variables: Record<string, string>;
}

/** This machine's own accounts, by user id. */
export function accounts(): Map<string | undefined, { home: string; gid: number }> {
  const lines = orUndefined(() => readFileSync("/etc/passwd", "utf8").split("\n")) ?? [];
  const fields = lines.map((line) => line.split(":")).reverse();
  return new Map(
    fields.flatMap(([, , uid, gid, , home]) =>
      home ? [[uid, { home: realPath(home), gid: Number(gid) }]] : [],
    ),
  );
}

/** systemd sets these to the folders that it has made for a unit, with colons between. */
const UNIT_FOLDERS = {
  read: ["CONFIGURATION_DIRECTORY", "CREDENTIALS_DIRECTORY"],
  write: ["STATE_DIRECTORY", "RUNTIME_DIRECTORY", "CACHE_DIRECTORY", "LOGS_DIRECTORY"],
};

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
  const valueOf = (name: string): string =>
    variables.find((variable) => variable.startsWith(`${name}=`))?.slice(name.length + 1) ?? "";
  const asFolder = (path: string): string[] =>
    path.startsWith("/") && path.length < PATH_MAX ? [realPath(path)] : [];
  const account = accounts().get(uid);
  const isCollectors = uid === undefined || Number(uid) === process.getuid?.();
  const homes = [...asFolder(valueOf("HOME")), account?.home, realHome()].flatMap((path) => path ?? []);
  const [home = "/", ...otherHomes] = new Set(homes);
  // A folder that holds a home is too wide, except that a service's account often has its state folder as its home.
  const isNarrow = (folder: string): boolean =>
    folder.startsWith("/var/lib/") || !homes.some((each) => isWithin(each, folder));
  const foldersIn = (names: string[]): string[] =>
    names.flatMap((name) => valueOf(name).split(":").flatMap(asFolder)).filter(isNarrow);
  const temporary = asFolder(valueOf("TMPDIR")).find((folder) => ![...homes, "/"].includes(folder));
  return {
    home,
    otherHomes,
    temporary: temporary ?? realPath("/tmp"),
    given: {
      read: foldersIn(UNIT_FOLDERS.read),
      write: [...foldersIn(UNIT_FOLDERS.write), ...(temporary ? [] : [realPath("/var/tmp")])],
    },
    current,
    // systemd gives a dynamic user a group with the same number.
    user: isCollectors ? undefined : { uid: Number(uid), gid: account?.gid ?? Number(uid) },
    variables: Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s))),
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
