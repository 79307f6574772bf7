import { Recent } from "@/lib/text/recent";
import type { RunContext } from "../context";
import type { PolicyException } from "../exception";
import { parsePolicy } from "../parse/parse";
import { resolvePolicy, type Policy } from "../resolve";
import { Judge } from "./judge";
import { ifReadable } from "./unreadable";

const JUDGES_KEPT = 32;

/** One policy text. Runs with the same context and exceptions share an evaluator. */
export class Judges {
  private readonly judges = new Recent<Judge>(JUDGES_KEPT);

  constructor(
    readonly yaml: string,
    readonly policy: Policy = resolvePolicy(parsePolicy(yaml)),
  ) {}

  /** Undefined when the text is not a valid policy: ingest stores whatever text a sender gives. */
  static ofRecorded(yaml: string): Judges | undefined {
    return ifReadable(() => new Judges(yaml));
  }

  for(context: RunContext, exceptions: readonly PolicyException[]): Judge {
    const key = JSON.stringify([context, exceptions]);
    return this.judges.get(key, () => new Judge({ ...this.policy, exceptions }, context));
  }
}
