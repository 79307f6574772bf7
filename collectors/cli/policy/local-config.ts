import { readConsoleConfig } from "@/collectors/delivery/config";
import { tell } from "@/lib/node/system/output";
import { analysisIdsOf } from "@/collectors/plan/analysis";
import { settleTerms, type Terms } from "@/collectors/plan/run-config";

/** Loads a policy, with its exceptions, as a run would. */
export async function termsFor(
  policy: string | undefined,
  flags: { offline?: boolean; analysisId?: string },
): Promise<Terms> {
  // With no console configured a run says so, which here would only be noise.
  const offline = flags.offline === true || !readConsoleConfig();
  // No run has the derived id, so it brings in the policy's own exceptions alone.
  const ids = analysisIdsOf({ analysisId: flags.analysisId, command: ["policy", "explain"] });
  const options = { policy, offline, mode: "enforce", isModeChosen: true, labels: {} } as const;
  const terms = await settleTerms(options, ids, tell);
  const { status } = await terms.standing;
  if (status !== "active") tell(`This analysis is ${status}, so a run of it would be refused.`);
  for (const { id, message } of terms.degradations) if (id !== "status_unknown") tell(message);
  return terms;
}
