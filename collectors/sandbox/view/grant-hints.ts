import { basename, dirname, resolve } from "node:path";
import { realPath } from "@/collectors/linux/second-names";
import type { UnlistedPaths } from "@/collectors/recorder/unlisted-paths";
import { withTilde } from "@/lib/events/describe";
import type { RunContext } from "@/lib/policy/context";
import { isUpwardSearch } from "@/lib/policy/engine/probes";
import { looksRandom } from "@/lib/policy/exceptions/generated-names";
import { isWithin, outermostPaths } from "@/lib/text/path-map";
import { visible } from "@/lib/text/visible";
import { scriptOf } from "./entry-script";
import { isTooWide } from "./too-wide";
import { unseenArguments } from "./unseen-files";

const MAX_NAMED = 5;
/** This many denied entries of one folder are asked for as the folder. */
const ENOUGH = 3;

const forShell = (path: string): string =>
  /^[\w./~+@:,=-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
const forYaml = (path: string): string => (/^[\w./~+-]{2,}$/.test(path) ? path : JSON.stringify(path));

function grantHint(access: "read" | "write", denied: string[], { home, scratch }: RunContext): string[] {
  const counts = new Map<string, number>();
  for (const path of denied) counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + 1);
  const folders = [...counts].flatMap(([folder, count]) =>
    count >= ENOUGH && !isTooWide(folder, home) && !isWithin(scratch, folder) ? folder : [],
  );
  const paths = outermostPaths([...folders, ...denied]);
  if (paths.length === 0) return [];
  const named = paths.slice(0, MAX_NAMED).map((path) => withTilde(path, home));
  const flags = named.map((path) => `--${access} ${forShell(path)}`).join(" ");
  const which =
    paths.length > MAX_NAMED
      ? `the first ${MAX_NAMED} of ${paths.length} denied paths`
      : "what it was denied";
  const policy = `fs_${access}s: { allowed_prefixes: [${named.map(forYaml).join(", ")}] }`;
  return [visible(`To let the job ${access} ${which}, pass ${flags} or add this to the policy: ${policy}`)];
}

/** What a job that failed may have missed, though ordinary programs are denied it all the time. */
function perhapsMissed({ probed }: UnlistedPaths, command: readonly string[], context: RunContext): string[] {
  // Python lists its script's folder to find the modules beside it.
  const scriptFolder = dirname(realPath(resolve(scriptOf(command) ?? "/")));
  return [
    ...[...probed.read].filter((path) => isUpwardSearch(path, context.scratch) && !path.includes("/.git")),
    ...(probed.list.has(scriptFolder) && !isTooWide(scriptFolder, context.home) ? [scriptFolder] : []),
    ...unseenArguments(command, context),
  ];
}

/** A random file name changes with each run, so the hint suggests granting its folder instead. */
function lastingPath(path: string, { home }: RunContext): string[] {
  if (!looksRandom(basename(path))) return [path];
  return isTooWide(dirname(path), home) ? [] : [dirname(path)];
}

/** The flags that would give a job what it lacked. */
export function hintsOnView(
  command: readonly string[],
  context: RunContext,
  { unlisted }: { unlisted: UnlistedPaths },
  hasFailed: boolean,
): string[] {
  const { read, write } = unlisted.denied;
  return [
    ...grantHint("read", [...read, ...(hasFailed ? perhapsMissed(unlisted, command, context) : [])], context),
    ...grantHint(
      "write",
      [...write].flatMap((path) => lastingPath(path, context)),
      context,
    ),
  ];
}
