import { dirname, join } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { realPathsOf, type RunContext } from "@/lib/policy/context";
import { GROUP_EXCEPTIONS, GROUP_PATHS } from "@/lib/policy/read-groups";
import type { Policy } from "@/lib/policy/resolve";
import { isWithin } from "@/lib/text/path-map";
import { isClosedToOthers } from "./closed-to-others";
import { Findings } from "./findings";
import type { JobPlaces } from "./job-places";
import { findProgramAndScript } from "./program";
import { addRepository, findRepository } from "./repository";
import { Toolchains } from "./toolchains";

/** As much of a job as decides what it needs to read. */
export interface JobNeeds {
  command: readonly string[];
  variables: Record<string, string | undefined>;
  /** Where the command starts. By default, the collector's own folder. */
  folder?: string;
  /** Nothing confines it, so it reads the user's own settings where a confined job is given copies. */
  isUnconfined?: boolean;
  /** It runs in a container image, and has no use for the host's tools. */
  hasImage?: boolean;
}

const COPIED_SETTINGS = [
  ".gitconfig",
  ".config/git/config",
  ".config/git/ignore",
  ".config/git/attributes",
  ".cargo/config.toml",
];

/** They hold hundreds of links, and nothing private. */
const ONLY_PUBLIC = new Set(["/etc/alternatives", "/etc/ssl/certs", "/etc/fonts"]);

/** Root owns these, so no permission keeps its job out. Only /etc is small enough to search; the gate holds the rest. */
function withholdRootsOwn(findings: Findings, system: string[]): void {
  const entries = system.filter((path) => path.startsWith("/etc/")).map((path) => ({ path }));
  for (const { path } of entries) {
    const status = linkStatus(path);
    if (status && isClosedToOthers(status)) findings.withhold(path);
    else if (status?.isDirectory() && !ONLY_PUBLIC.has(path))
      for (const entry of listFolder(path)) if (entry.type !== "link") entries.push(entry);
  }
}

/** What the policy's read groups hold on this machine, beyond the places that are the same everywhere. */
export function findReadGroups(
  { fs_reads, fs_writes }: Policy,
  context: RunContext,
  places: JobPlaces,
  { command, variables, folder = process.cwd(), hasImage, isUnconfined }: JobNeeds,
): Pick<RunContext, "found" | "withheld" | "hasImage" | "repository"> {
  const groups = new Set(fs_reads.allowed_groups);
  const real = (paths: readonly string[]): string[] => paths.flatMap((path) => realPathsOf(path, context));
  const system = groups.has("system") ? real(GROUP_PATHS.system) : [];
  const fixed = groups.has("toolchains") ? [...system, ...real(GROUP_PATHS.toolchains)] : system;
  const writable = [context.scratch, ...real(fs_writes.allowed_prefixes), ...(context.granted?.write ?? [])];
  const findings = new Findings(context, places, { readable: hasImage ? [] : fixed, writable });

  if (!hasImage) {
    for (const path of real(GROUP_EXCEPTIONS)) findings.withhold(path);
    // A service's account may have its home among the system's folders.
    if (context.home !== "/" && findings.has(dirname(context.home))) findings.withhold(context.home);
    if (process.getuid?.() === 0) withholdRootsOwn(findings, system);
  }
  const repository = groups.has("repository") ? findRepository(findings) : undefined;
  if (repository) addRepository(findings, repository);
  if (groups.has("toolchains") && !hasImage)
    new Toolchains(findings).find(variables, [
      ...new Set([context.scratch, repository?.workTree ?? []].flat()),
    ]);
  if (groups.has("program")) findProgramAndScript(findings, command, folder, hasImage ? "" : variables.PATH);
  for (const name of isUnconfined && groups.has("toolchains") ? COPIED_SETTINGS : []) {
    const path = findings.follow(join(context.home, name));
    if (path) findings.add(path, "toolchains", "settings of which an enforced job gets a copy");
  }
  const image = hasImage ? [{ path: "/", group: "system", why: "part of the job's image" } as const] : [];
  return {
    found: [...image, ...findings.found],
    withheld: findings.withheld,
    hasImage: hasImage || undefined,
    // A job that starts outside its scratch folder was given that one so as to keep it from the rest.
    repository: repository && {
      workTree: repository.workTree,
      commonFolder: repository.commonFolder,
      isWritable: isWithin(realPath(folder), context.scratch),
    },
  };
}
