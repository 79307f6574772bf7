import type { LevelName } from "@/lib/events/isolation-levels";
import { UserError } from "@/lib/node/system/errors";
import { BWRAP } from "./bwrap";
import { LANDLOCK } from "./landlock";
import type { Isolation, IsolationRequest, Level, Machine } from "./level";
import { NSJAIL } from "./nsjail";
import { OFF } from "./off";

export const LEVELS: Record<LevelName, Level> = {
  off: OFF,
  landlock: LANDLOCK,
  bwrap: BWRAP,
  nsjail: NSJAIL,
};
const STRONGEST_FIRST: LevelName[] = ["bwrap", "landlock"];

export interface ChosenLevel {
  name: LevelName;
  /** A sentence on why it is this one. */
  reason: string;
  apply(request: IsolationRequest): Isolation;
}

/** A level that was asked for by name is never lowered. */
export async function chooseLevel(
  choice: LevelName | "auto",
  machine: Machine,
  writable: string[],
): Promise<ChosenLevel> {
  const failures: string[] = [];
  for (const name of choice === "auto" ? STRONGEST_FIRST : [choice]) {
    const found = await LEVELS[name].probe(machine, writable);
    if (typeof found === "string") {
      failures.push(`${name} does not work here: ${found}.`);
      continue;
    }
    const why = choice === "auto" ? "the strongest that works here" : "as asked";
    return { name, reason: [`Isolation is ${name}, ${why}.`, ...failures].join(" "), apply: found };
  }
  const lead = choice === "auto" ? "Nothing can be enforced." : "That isolation level cannot be had.";
  const advice = choice === "auto" || STRONGEST_FIRST.includes(choice) ? ["See `sandbox-audit doctor`."] : [];
  throw new UserError([lead, ...failures, ...advice].join(" "));
}
