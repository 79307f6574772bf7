import { type AuditEvent, isAtLeast } from "@/lib/events/types";
import { UNLISTED_READ_RULE, ROOT_ONLY_RULE, UNLISTED_WRITE_RULE } from "@/lib/policy/engine/file-rules";

const MAX_REMEMBERED = 500;
/** What was denied only because nothing allowed it. */
export class UnlistedPaths {
  readonly denied = { read: new Set<string>(), write: new Set<string>() };
  /** Programs look at these unasked, and mostly do without. */
  readonly probed = { read: new Set<string>(), list: new Set<string>() };

  add({ rule, path_or_addr: path, severity, raw_detail }: AuditEvent): void {
    const isRead = rule === UNLISTED_READ_RULE || rule === ROOT_ONLY_RULE;
    // No flag is offered for what the policy rates as serious, nor for the kernel's settings.
    if (isAtLeast(severity, "high") || /^\/(proc|sys)\//.test(path)) return;
    let paths: Set<string> | undefined;
    if (severity === "medium")
      paths = isRead ? this.denied.read : rule === UNLISTED_WRITE_RULE ? this.denied.write : undefined;
    else if (isRead) paths = raw_detail?.op === "list" ? this.probed.list : this.probed.read;
    if (paths && paths.size < MAX_REMEMBERED) paths.add(path);
  }
}
