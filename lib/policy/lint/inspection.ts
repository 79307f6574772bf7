import type { Decision, WriteOp } from "../attempt";
import { expandPath, plainContext } from "../context";
import { Evaluator } from "../engine/evaluator";
import { quoted } from "../parse/error";
import { describeOrigin, type Place, type WrittenPolicy } from "../parse/written-policy";
import { resolvePolicy, type Policy } from "../resolve";

export type WarningKind = "shadowed" | "too_broad" | "never_denied";

export interface PolicyWarning extends Place {
  kind: WarningKind;
  message: string;
}

/** No policy can spell these, so only `~` and `.` lead there, and a warning holds on every machine. */
const ANY_MACHINE = plainContext("/*home", "/*scratch");

/** Stands for a subdomain that the policy does not name. */
export const ANY_LABEL = "_-_";

/** One policy, the questions that its warnings put to the evaluator, and the warnings so far. */
export class Inspection {
  readonly warnings: PolicyWarning[] = [];
  readonly policy: Policy;
  readonly evaluator: Evaluator;
  private readonly settledKeys = new Set<string>();
  private readonly settledEntries = new Set<string>();

  constructor(readonly written: WrittenPolicy) {
    this.policy = resolvePolicy(written.document);
    this.evaluator = new Evaluator(this.policy, ANY_MACHINE);
  }

  /** Warns of each entry that `find` has something to say about. An entry gets one warning at most. */
  check(key: string, kind: WarningKind, find: (entry: string, place: Place) => string | undefined): void {
    if (this.settledKeys.has(key)) return;
    for (const { entry, ...place } of this.written.entries(key)) {
      const id = `${key} ${place.line} ${place.column}`;
      const finding = this.settledEntries.has(id) ? undefined : find(entry, place);
      if (finding === undefined) continue;
      this.settledEntries.add(id);
      this.warnings.push({ ...place, kind, message: `${key}: ${quoted(entry)} ${finding}` });
    }
  }

  /** One warning for a whole list that has no effect, in place of any about its entries. */
  dismiss(key: string, reason: string): void {
    if (this.written.entries(key).length === 0 || this.settledKeys.has(key)) return;
    this.settledKeys.add(key);
    const message = `${key} has no effect ${reason}`;
    this.warnings.push({ ...this.written.placeOfKey(key), kind: "shadowed", message });
  }

  cite({ rule, entry = "" }: Pick<Decision, "rule" | "entry">): string {
    const origin = this.written.originOf(rule, entry);
    if (origin) return `${quoted(entry)} in ${rule} (${describeOrigin(origin)})`;
    return rule === "scratch" ? "the scratch folder" : "what every job is given";
  }

  expand(path: string): string {
    return expandPath(path, ANY_MACHINE);
  }

  reading(path: string): Decision {
    return this.evaluator.judge({ kind: "fs_read", op: "read", path: this.expand(path), exists: true });
  }

  writing(path: string, op: WriteOp = "write"): Decision {
    return this.evaluator.judge({ kind: "fs_write", op, path: this.expand(path), exists: false });
  }

  /** A wildcard is asked about through one of the names that it stands for. */
  lookingUp(domain: string): Decision {
    return this.evaluator.judge({ kind: "dns_query", host: domain.replace("*", ANY_LABEL) });
  }
}

/** A rule names it, as opposed to nothing allowing it. */
export function isBlock({ allowed, rule }: Decision): boolean {
  return !allowed && /\.(blocked|protected)_/.test(rule);
}
