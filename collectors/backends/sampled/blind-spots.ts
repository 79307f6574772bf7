import type { Degradation } from "@/collectors/recorder/event-recorder";
import type { Policy } from "@/lib/policy/resolve";

export const SAMPLED: Degradation = {
  id: "sampled",
  message:
    "This run is sampled from /proc: whatever lasts less than a second can be missed, and what is seen has already happened.",
};

/** What cannot be told about a job that has no proxy, under this policy. */
export function namesUnseen({ network }: Policy): Degradation[] {
  const lead = "Only addresses are seen, and not names";
  if (network.mode === "allowlist" && network.allowed_domains.length > 0) {
    const message = `${lead}, so a connection to an unknown public address on an allowed port is recorded but stops nothing.`;
    return [{ id: "names_unseen", message }];
  }
  if (network.mode === "blocklist" && network.blocked_domains.length > 0) {
    return [{ id: "names_unseen", message: `${lead}, so blocked_domains has no effect.` }];
  }
  return [];
}

/** What sampling cannot tell about a job under this policy. */
export const blindSpots = (policy: Policy): Degradation[] => [SAMPLED, ...namesUnseen(policy)];
