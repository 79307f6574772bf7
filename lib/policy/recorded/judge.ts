import { componentsOf, isWithin, PathMap } from "@/lib/text/path-map";
import { Recent } from "@/lib/text/recent";
import type { Attempt, Decision } from "../attempt";
import { expandPath, type RunContext } from "../context";
import { Evaluator } from "../engine/evaluator";
import { DEVICE_FOLDER, fileZones } from "../file-zones";
import { namedPaths } from "../named-paths";
import { splitPattern } from "../path-pattern";
import type { Policy } from "../resolve";
import { detailText, type RecordedEvent, UNKNOWN_HOME, UNKNOWN_SCRATCH } from "./recorded";

const PREFIXES_REMEMBERED = 256;
const USUAL_HOME = /^\/((home|Users)\/[^/]+|root)(\/|$)/;

/** A run records symlinks only for the paths that its own policy names. Paths below those inherit the link. */
function withInheritedAliases(context: RunContext, paths: string[]): RunContext {
  const links = new PathMap<[link: string, reached: string[]]>();
  for (const link of Object.entries(context.aliases)) links.set(componentsOf(link[0]), link);
  const aliases = { ...context.aliases };
  for (const path of paths) {
    const [link, reached] = links.nearest(componentsOf(path)) ?? [];
    if (link && reached?.[0]) aliases[path] ??= [reached[0] + path.slice(link.length)];
  }
  return { ...context, aliases };
}

/** One policy in one context: its evaluator, and where its decisions can change. */
export class Judge {
  readonly evaluator: Evaluator;
  private readonly paths: string[];
  /** Entries under a HOME or scratch folder that the run did not record, relative to that folder. */
  private readonly unplaced = new PathMap<true>();
  private readonly namesUnknownHome: boolean;
  private readonly boundaries = new Recent<string[]>(PREFIXES_REMEMBERED);

  constructor(policy: Policy, context: RunContext) {
    const excepted = policy.exceptions.map(({ target }) => target).filter((target) => /^[/~.]/.test(target));
    this.paths = [...namedPaths(policy), ...excepted].map((path) =>
      expandPath(splitPattern(path).base, context),
    );
    this.evaluator = new Evaluator(policy, withInheritedAliases(context, this.paths));
    this.namesUnknownHome = this.paths.includes(UNKNOWN_HOME);
    for (const path of this.paths) {
      const rest = componentsOf(path).slice(1);
      const isUnplaced = isWithin(path, UNKNOWN_HOME) || isWithin(path, UNKNOWN_SCRATCH);
      if (isUnplaced && rest.length > 0) this.unplaced.set(rest, true);
    }
  }

  /** If `event` shows that the gate saw a connection's address, an allowed address passes whatever name led to it. */
  judge(attempt: Attempt, event?: RecordedEvent): Decision {
    const decision = this.evaluator.judge(attempt);
    if (decision.allowed || !event || decision.rule === "network.blocked_domains") return decision;
    if ((detailText(event, "via") ?? "redirect") !== "redirect") return decision;
    if (attempt.kind !== "net_connect" || attempt.protocol === "unix" || !attempt.address) return decision;
    const byAddress = this.evaluator.judge({ ...attempt, host: undefined });
    return byAddress.allowed ? byAddress : decision;
  }

  /** Whether an entry such as `~/.ssh` could mean this path, had the run said where `~` is. */
  mayNameUnplaced(path: string): boolean {
    const { home, scratch } = this.evaluator.context;
    if (home !== UNKNOWN_HOME && scratch !== UNKNOWN_SCRATCH) return false;
    if (this.namesUnknownHome && USUAL_HOME.test(path)) return true;
    return componentsOf(path).some((_, start, all) => this.unplaced.nearest(all.slice(start)));
  }

  /** The paths below a prefix at which a decision can differ from that on the folder above. */
  boundariesBelow(prefix: string): string[] {
    return this.boundaries.get(prefix, () => {
      const { policy, context } = this.evaluator;
      const zones = Object.values(fileZones(policy, context)).flatMap((list) => [list].flat());
      const named = this.paths.flatMap((path) => [path, ...(context.aliases[path] ?? [])]);
      const all = new Set([DEVICE_FOLDER, ...zones.map(({ path }) => path), ...named]);
      return [...all].filter((path) => path !== prefix && isWithin(path, prefix));
    });
  }
}
