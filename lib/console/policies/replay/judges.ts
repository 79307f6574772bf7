import type { RunContext } from "@/lib/policy/context";
import type { PolicyException } from "@/lib/policy/exception";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { Judge } from "@/lib/policy/recorded/judge";
import { ifReadable } from "@/lib/policy/recorded/unreadable";
import { resolvePolicy, type Policy } from "@/lib/policy/resolve";
import { Recent } from "@/lib/text/recent";

const JUDGES_KEPT = 32;

/** One policy text. Runs with the same context and exceptions share an evaluator. */
export class Judges {
  private readonly judges = new Recent<Judge>(JUDGES_KEPT);

  constructor(
    readonly yaml: string,
    readonly policy: Policy = resolvePolicy(parsePolicy(yaml)),
  ) {}

  /** Undefined when the text is no policy, which any sender's may be. */
  static ofRecorded(yaml: string): Judges | undefined {
    return ifReadable(() => new Judges(yaml));
  }

  for(context: RunContext, exceptions: readonly PolicyException[]): Judge {
    const key = JSON.stringify([context, exceptions]);
    return this.judges.get(key, () => new Judge({ ...this.policy, exceptions }, context));
  }
}
