import { randomBytes } from "node:crypto";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { PrivateFolder } from "@/collectors/delivery/private-folder";
import { hasRawBytes } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import { messageOf } from "@/lib/node/system/errors";
import {
  expandPath,
  nameInHome,
  PRIVATE_FOLDER_PREFIX,
  realPathsOf,
  type RunContext,
} from "@/lib/policy/context";
import { isPattern, splitPattern } from "@/lib/policy/path-pattern";
import type { Policy } from "@/lib/policy/resolve";
import { outermostPaths } from "@/lib/text/path-map";
import type { PreparationHooks } from "../preparation";
import type { Environment } from "../view/environment";
import type { HostFacts } from "../view/host-facts";
import { isTooWide } from "../view/too-wide";
import { copyAgentSettings, linkedForAgent, makeHistoryFolders } from "./agent-settings";
import { copyGitSettings } from "./git-settings";
import { GuardedFolder } from "./guarded-folder";
import { JobHome } from "./job-home";
import { copyPackageSettings, shareUserPackages } from "./package-settings";
import { PASSWD, passwdWithHome } from "./passwd";
import { SettingsCopier } from "./settings";

/** A Unix socket's path has at most 107 bytes, and programs add up to about 55 to TMPDIR. */
const MAX_TMPDIR_BYTES = 50;

/** The job's HOME, as the rest of the run needs to know it. */
export interface PreparedHome {
  environment: Environment;
  /** For each of the host's files, the copy that the gate opens in its place. */
  standIns: Record<string, string>;
}

/** Undefined when it cannot be kept, which the user is told. */
export function enterJobHome(
  scratch: string,
  { environment: { agent } }: Policy,
  { defer, notice }: PreparationHooks,
): JobHome | undefined {
  if (agent !== "none") makeHistoryFolders(agent);
  const home = JobHome.of(scratch, agent);
  try {
    defer(home.enter());
    return home;
  } catch (error) {
    notice(
      `What the job saves in its HOME will be deleted when the run ends, because ${home.folder} cannot be made: ${messageOf(error)}. Set SANDBOX_AUDIT_HOME to a folder that you can write.`,
    );
    return undefined;
  }
}

/** So that `~/data` means the same to a job that was granted it. By each link's path within the home. */
function linksToGrants(
  { fs_reads, fs_writes, exceptions, environment }: Policy,
  context: RunContext,
): Record<string, string> {
  const { home, scratch, granted } = context;
  const excepted = exceptions.flatMap(({ kind, target }) =>
    kind === "read" || kind === "write" ? target : [],
  );
  const { agent } = environment;
  const readable =
    agent === "none" ? fs_reads.allowed_prefixes : linkedForAgent(agent, fs_reads.allowed_prefixes, context);
  const listed = [...readable, ...fs_writes.allowed_prefixes, ...excepted].flatMap((written) => {
    const folder = expandPath(splitPattern(written).base, context);
    return isPattern(written) && isTooWide(folder, home) ? realPathsOf(written, context) : folder;
  });
  const paths = [scratch, ...listed, ...(granted?.read ?? []), ...(granted?.write ?? [])];
  // Of a whole home, the job's tools keep their own settings and caches.
  const whole = paths.includes(home) ? listFolder(home).filter(({ name }) => !/^(\.|R$|go$)/.test(name)) : [];
  const inHome = [...paths, ...whole.map(({ path }) => path)].filter(
    (path) => nameInHome(path, context) !== undefined && !isTooWide(path, home) && !hasRawBytes(path),
  );
  return Object.fromEntries(outermostPaths(inHome).map((path) => [nameInHome(path, context), path]));
}

function shortTemporaryFolder(
  folder: PrivateFolder,
  context: RunContext,
  { defer }: PreparationHooks,
): string {
  if (Buffer.byteLength(folder.temporary) <= MAX_TMPDIR_BYTES) return folder.temporary;
  if (context.privateTemporary?.folders.includes("/tmp")) {
    new GuardedFolder(folder.root).link("tmp/.tmp", folder.temporary);
    return "/tmp/.tmp";
  }
  const link = `/tmp/${PRIVATE_FOLDER_PREFIX}${randomBytes(6).toString("hex")}`;
  try {
    symlinkSync(folder.temporary, link);
  } catch {
    // A long name troubles only the few programs that put a socket there.
    return folder.temporary;
  }
  defer(() => rmSync(link, { force: true }));
  return link;
}

/** Gives the job its HOME and TMPDIR, with the harmless part of the user's settings. */
export function prepareHome(
  { policy, folder, kept }: { policy: Policy; folder: PrivateFolder; kept?: JobHome },
  { context, places }: HostFacts,
  hooks: PreparationHooks,
): PreparedHome {
  const isReal = policy.environment.home === "real";
  const ownHome = kept?.path ?? join(folder.path, "home");
  const copier = new SettingsCopier(ownHome, policy, context, places, hooks.notice);
  copyGitSettings(copier);
  if (!context.hasImage) copyPackageSettings(copier);
  const forPackages = isReal || context.hasImage ? {} : shareUserPackages(copier);
  const { agent } = policy.environment;
  const forAgent = agent === "none" ? {} : copyAgentSettings(copier, agent, context);

  const home = isReal ? context.home : ownHome;
  const own = new GuardedFolder(folder.path);
  own.write("passwd", passwdWithHome(home));
  if (kept) kept.furnish(context.scratch, copier.files, linksToGrants(policy, context), hooks.notice);
  else for (const [name, text] of [[".keep", ""] as const, ...copier.files]) own.write(`home/${name}`, text);
  return {
    environment: {
      ...forPackages,
      ...forAgent,
      HOME: home,
      TMPDIR: shortTemporaryFolder(folder, context, hooks),
    },
    standIns: { ...copier.standIns, [PASSWD]: join(folder.path, "passwd") },
  };
}
