import { isAtLeast } from "@/lib/events/types";
import { isInfrastructure } from "../addresses";
import type { Attempt, Decision } from "../attempt";
import type { AskKind } from "../document";
import type { Policy } from "../resolve";

/** The rule of an attempt that a reviewer allowed while the job waited. */
export const APPROVAL_RULE = "approval";
/** The rule of a lookup that got a made-up address, so that a reviewer can be asked when the job connects. */
export const DEFERRED_RULE = "deferred_lookup";

/** These deny what no list holds. Every other rule denies on purpose. */
const UNLISTED = /^(fs_(reads|writes)\.allowed_prefixes|network\.allowed_(domains|ports|addresses))$/;
const KERNELS_FILES = /^\/(dev|proc|sys)(\/|$)/;

function kindOf(attempt: Attempt): AskKind | undefined {
  if ("path" in attempt && KERNELS_FILES.test(attempt.path)) return undefined;
  switch (attempt.kind) {
    case "fs_read":
      return "read";
    case "fs_write":
      // A link would lead later runs to files that nobody was shown.
      return attempt.op === "link" || attempt.op === "symlink" ? undefined : "write";
    case "process_exec":
      return "program";
    case "dns_query":
      return "host";
    case "net_connect":
      return attempt.protocol === "tcp" && !(attempt.address && isInfrastructure(attempt.address))
        ? "host"
        : undefined;
    default:
      return undefined;
  }
}

/** Set when the policy merely denies the attempt, and lets a reviewer be asked about its kind. */
export function askKindOf(policy: Policy, attempt: Attempt, decision: Decision): AskKind | undefined {
  const { ask } = policy.approvals;
  if (decision.allowed || ask.length === 0 || !UNLISTED.test(decision.rule)) return undefined;
  if (!isAtLeast(decision.severity, "medium") || isAtLeast(decision.severity, policy.quarantine_at))
    return undefined;
  const kind = kindOf(attempt);
  // A file that the job has been allowed to write, it may read too.
  const isListed = (each: AskKind): boolean =>
    each === kind || (each === "write" && attempt.kind === "fs_read" && attempt.isApproved === true);
  return ask.some(isListed) ? kind : undefined;
}
