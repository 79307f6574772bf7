import { fstatSync } from "node:fs";
import { availableParallelism, homedir, networkInterfaces } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { normalAddress } from "@/lib/policy/addresses";
import { expandPath, type RunContext } from "@/lib/policy/context";
import { namedPaths } from "@/lib/policy/named-paths";
import { isWithin, PathSet } from "@/lib/policy/path-map";
import { isAnchored } from "@/lib/policy/protected-paths";
import type { Policy } from "@/lib/policy/resolve";
import { UserError } from "../errors";
import { collectorFolders } from "../hidden-folders";
import { readOpenFile } from "../proc/open-files";
import { listFolder } from "../protection/list-folder";
import { findSecondNames, isLedOutOf, linksOnTheWay, realPath } from "../protection/second-names";
import { whyNoFolder } from "../why-no-folder";

export function realHome(): string {
  return realPath(resolve(homedir()));
}

/** Undefined when none was chosen and the current folder would hand the job too much. */
export function findScratch(chosen: string | undefined): string | undefined {
  const scratch = realPath(resolve(chosen ?? "."));
  const fault = whyNoFolder(scratch);
  if (fault) throw new UserError(`The scratch folder ${chosen ?? scratch} ${fault}.`);
  return chosen === undefined && (scratch === "/" || scratch === realHome()) ? undefined : scratch;
}

/** A kept container's HOME lies among the others', in a folder that is hidden whole from any other job. */
function allBut(own: string | undefined, folder: string): string[] {
  if (own === undefined || dirname(own) !== folder) return [folder];
  return listFolder(folder).flatMap(({ path }) => (path === own ? [] : path));
}

/** By descriptor, since whoever opened a stream may have reached a folder that this user cannot. */
function ownStdio(): RunContext["stdio"] {
  const files = [0, 1, 2].flatMap((descriptor) => readOpenFile(process.pid, descriptor) ?? []);
  return files
    .filter(({ fd, target }) => target.startsWith("/") && !fstatSync(fd).isDirectory())
    .map(({ target, mode }) => ({
      path: target.replace(/ \(deleted\)$/, ""),
      writable: mode.includes("write"),
    }));
}

function localAddresses(): string[] {
  try {
    return Object.values(networkInterfaces()).flatMap(
      (each) => each?.map(({ address }) => normalAddress(address)) ?? [],
    );
  } catch {
    // Some sandboxes hide the interfaces. Private addresses are refused whether or not they are ours.
    return [];
  }
}

function consoleEndpoint(url: string): RunContext["console"] {
  const { hostname, port, protocol } = new URL(url);
  return { host: hostname.replace(/[[\]]/g, ""), port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

/** Such as /lib, /var/run and /etc/alternatives/java. */
const SYSTEM_LINK = /^(\/var)?\/[^/]+$|^\/(usr|etc)\//;

/**
 * An exception beats blocks, so a link is followed for it only where no job, under whatever policy and scratch
 * folder, is likely to have made that link: in the system's layout, or at a blocked path.
 * `writable` are the folders that the policy lets jobs write in.
 */
function exceptionLinks(
  { exceptions, fs_reads }: Policy,
  context: RunContext,
  writable: string[],
): Record<string, string> {
  const pathsFor = (kinds: string[]): string[] =>
    exceptions
      .filter(({ kind, target }) => kinds.includes(kind) && isAnchored(target))
      .map(({ target }) => expandPath(target, context));
  const linked = pathsFor(["read", "write", "program", "unix_socket"]).filter(
    (path) => realPath(path) !== path,
  );
  if (linked.length === 0) return {};
  const places = [...writable, ...pathsFor(["write"])];
  const jobsOwn = new PathSet(
    places.flatMap((path) => [realPath(path), join(realPath(dirname(path)), basename(path))]),
  );
  const blocked = new PathSet(fs_reads.blocked_prefixes.map((path) => expandPath(path, context)));
  const isTrusted = (link: string): boolean =>
    (SYSTEM_LINK.test(link) || blocked.covers(link)) && !jobsOwn.covers(link);
  const trusted = linked.filter((path) => !isWithin(path, "/proc") && linksOnTheWay(path)?.every(isTrusted));
  return Object.fromEntries(trusted.map((path) => [path, realPath(path)]));
}

export interface Surroundings {
  context: RunContext;
  /** Blocked files that have a second name, by device and inode. */
  hardLinks: Record<string, string>;
}

/** Looks up on this machine the facts that the pure evaluator needs. */
export function survey(
  policy: Policy,
  given: Pick<RunContext, "scratch" | "privateFolder" | "temporaryFolder" | "sealed"> & {
    consoleUrl?: string;
    home?: string;
  },
): Surroundings {
  const { consoleUrl, ...folders } = given;
  const context: RunContext = {
    ...folders,
    home: given.home ?? realHome(),
    cores: availableParallelism(),
    hidden: collectorFolders().flatMap((folder) => allBut(folders.privateFolder, folder)),
    stdio: ownStdio(),
    aliases: {},
    localAddresses: localAddresses(),
    console: consoleUrl === undefined ? undefined : consoleEndpoint(consoleUrl),
  };
  const expand = (paths: string[]): Set<string> => new Set(paths.map((path) => expandPath(path, context)));
  const writable = expand([...policy.fs_writes.allowed_prefixes, context.temporaryFolder ?? []].flat());
  const granted = expand([
    ...writable,
    ...policy.fs_reads.allowed_prefixes,
    ...policy.network.allowed_unix_sockets,
  ]);
  const jobsFolders = [context.scratch, ...writable];
  // A folder that an exception opens is one more place where a job can plant a link.
  const opened = expand(policy.exceptions.flatMap(({ kind, target }) => (kind === "write" ? target : [])));
  let realFolders: (readonly [string, string])[] | undefined;
  const isPlanted = (path: string): boolean =>
    (realFolders ??= [...jobsFolders, ...opened].map((folder) => [folder, realPath(folder)] as const)).some(
      ([folder, real]) => folder !== path && isLedOutOf(real, path),
    );
  if (policy.exceptions.length > 0) context.exceptionLinks = exceptionLinks(policy, context, jobsFolders);
  for (const path of expand(namedPaths(policy))) {
    const real = realPath(path);
    if (real !== path && !(granted.has(path) && isPlanted(path))) context.aliases[path] = [real];
  }
  const hardLinks: Record<string, string> = {};
  for (const path of expand(policy.fs_reads.blocked_prefixes)) {
    const aliases = context.aliases[path] ?? [];
    const found = findSecondNames(aliases[0] ?? path);
    Object.assign(hardLinks, found.hardLinks);
    if (found.linkedFiles.length > 0) context.aliases[path] = [...aliases, ...found.linkedFiles];
  }
  return { context, hardLinks };
}
