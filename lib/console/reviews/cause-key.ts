import { createHash } from "node:crypto";
import { type RunFolders, splitAtRunFolder } from "@/lib/policy/portable-path";

interface Violation {
  kind: string;
  path_or_addr: string;
  rule?: string | null;
}

/**
 * Two violations have the same cause when the same rule caught the same kind of attempt on the same target.
 * One key in two users' homes is one target.
 */
export function causeKeyOf({ kind, rule, path_or_addr }: Violation, run: RunFolders): string {
  const identity = JSON.stringify([kind, rule ?? "", ...splitAtRunFolder(path_or_addr, run)]);
  return createHash("sha256").update(identity).digest("hex").slice(0, 32);
}
