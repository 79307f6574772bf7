import { fstatSync } from "node:fs";
import { availableParallelism, homedir, networkInterfaces } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { collectorFolders, privateFolderParents } from "@/collectors/delivery/hidden-folders";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { readOpenFile } from "@/collectors/linux/proc/open-files";
import {
  findSecondNames,
  isLedOutOf,
  linksOnTheWay,
  realPath,
  realPathIfThere,
} from "@/collectors/linux/second-names";
import { orUndefined, UserError } from "@/lib/node/system/errors";
import { whyNoFolder } from "@/lib/node/system/why-no-folder";
import { AGENTS, movedFolders, pathsIn } from "@/lib/policy/agents";
import { expandPath, realPathsOf, type RunContext, exceptedPaths } from "@/lib/policy/context";
import { namedPaths } from "@/lib/policy/named-paths";
import { isPattern, splitPattern } from "@/lib/policy/path-pattern";
import { isAnchored } from "@/lib/policy/protected-paths";
import { GROUP_EXCEPTIONS, GROUP_PATHS } from "@/lib/policy/read-groups";
import type { Policy } from "@/lib/policy/resolve";
import { isWithin, PathSet } from "@/lib/text/path-map";
import { grantedPaths, type GrantFlags } from "./granted";
import { JobPlaces } from "./job-places";
import { PatternSearch } from "./pattern-search";
import { findReadGroups, type JobNeeds } from "./read-groups";
import { isTooWide } from "./too-wide";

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
  // Some sandboxes hide the interfaces. Private addresses are refused whether or not they are ours.
  const interfaces = Object.values(orUndefined(networkInterfaces) ?? {});
  return interfaces.flatMap((each) => each?.map(({ address }) => address) ?? []);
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

export interface HostFacts {
  context: RunContext;
  /** Blocked files that have a second name, by device and inode. */
  hardLinks: Record<string, string>;
  places: JobPlaces;
}

/** Notes in `context` where the policy's links lead and what its patterns match, on the files that this process sees. */
export function followPolicyPaths(
  policy: Policy,
  context: RunContext,
  places?: JobPlaces,
): HostFacts["hardLinks"] {
  const expand = (paths: readonly string[]): Set<string> =>
    new Set(paths.map((path) => expandPath(splitPattern(path).base, context)));
  const writable = expand([...policy.fs_writes.allowed_prefixes, context.temporaryFolder ?? []].flat());
  const granted = expand([
    ...policy.fs_writes.allowed_prefixes,
    ...policy.fs_reads.allowed_prefixes,
    ...policy.network.allowed_unix_sockets,
  ]);
  const jobsFolders = [context.scratch, ...writable, ...(context.granted?.write ?? [])];
  // A folder that an exception opens is one more place where a job can plant a link.
  const opened = expand(policy.exceptions.flatMap(({ kind, target }) => (kind === "write" ? target : [])));
  let realFolders: (readonly [string, string])[] | undefined;
  const isPlanted = (path: string): boolean =>
    (realFolders ??= [...jobsFolders, ...opened].map((folder) => [folder, realPath(folder)] as const)).some(
      ([folder, real]) => folder !== path && isLedOutOf(real, path),
    ) || places?.plantedLink(path) !== undefined;
  if (places && policy.exceptions.length > 0)
    context.exceptionLinks = exceptionLinks(policy, context, jobsFolders);

  const named = namedPaths(policy);
  for (const path of expand(named)) {
    const real = realPath(path);
    if (real !== path && !(granted.has(path) && isPlanted(path))) context.aliases[path] = [real];
  }
  // People link single skills and commands into an agent's folder from wherever they keep them.
  const { agent } = policy.environment;
  const extensions = agent === "none" ? [] : pathsIn(AGENTS[agent], AGENTS[agent].extensions);
  for (const path of expand(extensions.filter((written) => named.includes(written)))) {
    const real = context.aliases[path]?.[0] ?? path;
    const linked = (realPath(path) === real ? listFolder(real) : [])
      .flatMap(
        (entry) => (entry.type === "link" && !isPlanted(entry.path) && realPathIfThere(entry.path)) || [],
      )
      .filter((target) => !isTooWide(target, context.home));
    if (linked.length > 0) context.aliases[path] = [real, ...linked];
  }
  const grouped = [
    ...policy.fs_reads.allowed_groups.flatMap((group) => GROUP_PATHS[group]),
    ...GROUP_EXCEPTIONS,
  ];
  for (const path of expand(grouped)) {
    const real = realPathIfThere(path) ?? path;
    if (real !== path && !isTooWide(real, context.home) && !isPlanted(path)) context.aliases[path] = [real];
  }

  // What a blocked link leads to is blocked too, which can only narrow the view.
  const blocking = new Set(policy.fs_reads.blocked_prefixes);
  const search = new PatternSearch();
  for (const written of new Set([...named, ...grouped].filter(isPattern))) {
    const { base, glob } = splitPattern(written);
    const start = expandPath(base, context);
    const real = context.aliases[start]?.[0] ?? (realPathIfThere(start) === start ? start : undefined);
    const matches = real === undefined ? [] : search.matches(real, glob, blocking.has(written));
    if (matches.length > 0) context.matches = { ...context.matches, [written]: matches };
  }

  const hardLinks: Record<string, string> = {};
  for (const written of blocking) {
    const path = expandPath(written, context);
    const paths = isPattern(written) ? realPathsOf(written, context) : [context.aliases[path]?.[0] ?? path];
    for (const { hardLinks: found, linkedFiles } of paths.map(findSecondNames)) {
      Object.assign(hardLinks, found);
      const [names = {}, key] = isPattern(written) ? [context.matches, written] : [context.aliases, path];
      if (linkedFiles.length > 0) names[key] = [...(names[key] ?? []), ...linkedFiles];
    }
  }
  return hardLinks;
}

export interface SurveyRequest
  extends
    Pick<RunContext, "scratch" | "privateFolder" | "jobHome" | "temporaryFolder" | "sealed">,
    GrantFlags {
  job: JobNeeds;
  consoleUrl?: string;
  home?: string;
}

/** Looks up on this machine the facts that the pure evaluator needs. */
export function survey(policy: Policy, request: SurveyRequest): HostFacts {
  const { consoleUrl, job, read, write, home = realHome(), ...folders } = request;
  const places = new JobPlaces(home);
  const context: RunContext = {
    ...folders,
    home,
    granted: grantedPaths({ read, write }, home, places),
    moved: policy.environment.agent === "none" ? undefined : movedFolders(process.env),
    cores: availableParallelism(),
    hidden: [...collectorFolders(), ...privateFolderParents()],
    stdio: ownStdio(),
    aliases: {},
    localAddresses: localAddresses(),
    console: consoleUrl === undefined ? undefined : consoleEndpoint(consoleUrl),
  };
  const hardLinks = followPolicyPaths(policy, context, places);
  const files = policy.fs_writes.allowed_prefixes
    .flatMap((written) => (isPattern(written) ? [] : realPathsOf(written, context)))
    .concat(context.granted?.write ?? [])
    .concat(
      policy.exceptions.flatMap(({ kind, target }) =>
        kind === "write" ? exceptedPaths(target, context) : [],
      ),
    )
    .filter((path) => linkStatus(path)?.isFile() ?? true);
  if (files.length > 0) context.writableFiles = files;
  return { context: { ...context, ...findReadGroups(policy, context, places, job) }, hardLinks, places };
}
