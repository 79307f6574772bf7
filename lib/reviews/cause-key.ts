import { createHash } from "node:crypto";
import { withTilde } from "@/lib/events/describe";

interface Violation {
  kind: string;
  path_or_addr: string;
  rule?: string | null;
}

interface Folders {
  home: string | null;
  scratch: string | null;
}

/** A target with the run's own folders taken out, so that one key in two users' homes is one cause. */
export function portable(target: string, { home, scratch }: Folders): [base: string, rest: string] {
  const bases = [
    ["scratch", withTilde(target, scratch)],
    ["home", withTilde(target, home)],
  ] as const;
  // Either folder can lie inside the other, and the nearer one leaves the shorter rest.
  const [nearest] = bases.filter(([, rest]) => rest !== target).sort((a, b) => a[1].length - b[1].length);
  return nearest ? [...nearest] : ["", target];
}

/** Two violations have the same cause when the same rule caught the same kind of attempt on the same target. */
export function causeKeyOf({ kind, rule, path_or_addr }: Violation, run: Folders): string {
  const identity = JSON.stringify([kind, rule ?? "", ...portable(path_or_addr, run)]);
  return createHash("sha256").update(identity).digest("hex").slice(0, 32);
}
