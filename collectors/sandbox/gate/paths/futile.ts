import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { fsPath } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import { succeeds } from "@/lib/node/system/errors";
import type { WriteOp } from "@/lib/policy/attempt";
import { lookupError } from "./arguments";
import { exists, typeOf, type Reached } from "./resolver";
import { IS_ROOT } from "./set-id";

const MAKES_AN_ENTRY: ReadonlySet<WriteOp> = new Set(["create", "mkdir", "symlink", "rename"]);

/** Whether a write would have failed outside the sandbox too, as when git removes a folder that may be empty. */
export function wouldFail(target: Reached, op: WriteOp, real: string): boolean {
  if (lookupError(target) !== undefined || (!exists(target) && !MAKES_AN_ENTRY.has(op))) return true;
  if (typeOf(target) === "folder" && (op === "write" || (op === "remove" && listFolder(real).length > 0)))
    return true;
  // Outside, root would have had the capabilities that the gate has given up.
  if (IS_ROOT || op === "metadata" || op === "link") return false;
  const changed = op === "write" || op === "truncate" ? real : dirname(real);
  return !succeeds(() => accessSync(fsPath(changed), constants.W_OK));
}
