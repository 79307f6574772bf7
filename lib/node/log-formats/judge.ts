import type { Observation } from "@/lib/events/types";
import type { Decision } from "@/lib/policy/attempt";
import { expandPath } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import {
  attemptOf,
  contextOfRun,
  normalPath,
  UNKNOWN_HOME,
  UNKNOWN_SCRATCH,
} from "@/lib/policy/recorded/recorded";
import type { Policy } from "@/lib/policy/resolve";
import { Recent } from "@/lib/text/recent";
import type { RawEvent } from "./raw-event";

const USUAL_HOME = /^\/(?:root|var\/root|(?:(?:var\/)?home|Users)\/[^/]{1,255})(?=\/|$)/;
const PATH_KINDS = ["fs_read", "fs_write", "process_exec"];
const HOMES_KEPT = 32;

/** The rule of a denial that the source made and the policy would not. */
const SOURCE_RULE = "source";
const ROUTE_PROBE_RULE = "route_probe";

export interface Folders {
  /** A HOME beside the usual ones. */
  home?: string;
  scratch?: string;
}

export type Judgement = Pick<Observation, "allowed" | "blocked" | "severity" | "rule"> & {
  /** Set when `rule` is the policy's, and not the source's. */
  decision?: Decision;
};

/** The home folder that a path is in. Another machine has many users, so `~` stands for each one's. */
export function homeOf(path: string, { home }: Folders): string | undefined {
  const normal = normalPath(path) ?? "";
  return home && `${normal}/`.startsWith(`${home}/`) ? home : USUAL_HOME.exec(normal)?.[0];
}

/** Fills in what a source leaves unsaid, by the evaluator that `run` uses. */
export class Judge {
  private readonly evaluators = new Recent<Evaluator>(HOMES_KEPT);

  constructor(
    private readonly policy: Policy,
    private readonly folders: Folders,
  ) {}

  judge(rawEvent: RawEvent): Judgement {
    const { blocked = false, severity, rule } = rawEvent;
    const said = rawEvent.allowed ?? (blocked ? false : undefined);
    if (said !== undefined && severity) return { allowed: said, blocked, severity, rule };
    if (said) return { allowed: true, blocked, severity: "info", rule };
    if (said === undefined && rawEvent.isRouteProbe)
      return { allowed: true, blocked, severity: "info", rule: ROUTE_PROBE_RULE };

    const decision = this.decisionOn(rawEvent);
    const ruling = rule || !decision ? { rule } : { rule: decision.rule, decision };
    if (decision && !decision.allowed) {
      return { allowed: false, blocked, severity: severity ?? decision.severity, ...ruling };
    }
    if (said === false) return { allowed: false, blocked, severity: "medium", rule: rule ?? SOURCE_RULE };
    return { allowed: true, blocked, severity: severity ?? "info", ...ruling };
  }

  private decisionOn({ kind, target, detail, isRouteProbe }: RawEvent): Decision | undefined {
    const path = PATH_KINDS.includes(kind) && target !== "" ? this.absolute(target) : target;
    // The gate gives the evaluator these facts for a probe that it stops.
    const facts = isRouteProbe ? { protocol: "udp", listener: "none" } : detail;
    const attempt = attemptOf({ kind, path_or_addr: path, raw_detail: facts });
    if (!attempt) return undefined;
    const { scratch } = this.folders;
    const home = homeOf(path, this.folders) ?? this.folders.home;
    const make = (): Evaluator => new Evaluator(this.policy, contextOfRun({ home, scratch }));
    return this.evaluators.get(home ?? "", make).judge(attempt);
  }

  /** A relative path is taken to start in the scratch folder. */
  private absolute(path: string): string {
    const { home = UNKNOWN_HOME, scratch = UNKNOWN_SCRATCH } = this.folders;
    return expandPath(/^(\/|~(\/|$))/.test(path) ? path : `./${path}`, { home, scratch });
  }
}
