import { isAtLeast } from "@/lib/events/types";
import { allow, type ConnectAttempt, type Decision } from "@/lib/policy/attempt";
import type { Evaluator } from "@/lib/policy/engine/evaluator";
import { exceptedHost } from "@/lib/policy/engine/exception-rules";
import type { Policy } from "@/lib/policy/resolve";

const DNS_PORT = 53;

export interface SeenConnection {
  attempt: ConnectAttempt & { address: string };
  /** It reached something that is known not to be the job. */
  succeeded: boolean;
  /** The address is one of this machine's name servers. */
  toNameServer: boolean;
}

export interface ConnectionDecision extends Decision {
  /** The decision depends on the host name that the job looked up, which sampling cannot see. */
  needsName?: boolean;
}

function exceptedHosts({ exceptions }: Policy): string[] {
  return exceptions.filter(({ kind }) => kind === "host").map(({ target }) => exceptedHost(target));
}

/** The names that a policy or its exceptions allow. */
export function namesAllowedBy(policy: Policy): string[] {
  return [...policy.network.allowed_domains, ...exceptedHosts(policy)];
}

/** Judges a connection of which only the address is known. */
export function judgeConnection(
  evaluator: Evaluator,
  { attempt, succeeded, toNameServer }: SeenConnection,
  enforcing: boolean,
): ConnectionDecision {
  const decision = evaluator.judge(attempt);
  if (decision.allowed) return decision;
  const { policy } = evaluator;
  const { mode } = policy.network;
  const domains = mode === "closed" ? exceptedHosts(policy) : namesAllowedBy(policy);
  if (toNameServer && attempt.port === DNS_PORT) {
    const allowsNames = domains.length > 0 || mode === "open" || mode === "blocklist";
    return allowsNames ? allow("name_server") : decision;
  }
  // Wildcards cannot be looked up, and a name's addresses differ from one lookup to the next.
  const hosts = domains.map((domain) => domain.replace("*", "any"));
  if (hosts.some((host) => evaluator.judge({ ...attempt, host }).allowed)) {
    const severity = evaluator.quarantines(decision.severity) ? evaluator.noteSeverity : decision.severity;
    return { ...decision, severity, needsName: true };
  }
  const isRaised = succeeded && enforcing && !isAtLeast(decision.severity, "high");
  return isRaised ? { ...decision, severity: "high" } : decision;
}
