import type { Degradation } from "@/collectors/recorder/event-recorder";
import { CAPABILITIES, type Capability } from "@/lib/events/capabilities";
import type { Policy } from "@/lib/policy/resolve";

export function deniedCapabilities({ capabilities }: Policy): Capability[] {
  return CAPABILITIES.filter((capability) => capabilities[capability] === "deny");
}

/** For a run that has no hooks. */
export function unhookedGaps(policy: Policy): Degradation[] {
  const denied = deniedCapabilities(policy);
  if (denied.length === 0) return [];
  const message = `The policy denies ${denied.join(", ")} under capabilities, which is neither enforced nor recorded without run --runtime-hooks.`;
  return [{ id: "no_runtime_hooks", message }];
}
