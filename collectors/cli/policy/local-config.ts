import { readConsoleConfig } from "@/collectors/delivery/config";
import { analysisIdsOf } from "@/collectors/plan/analysis";
import { loadRunConfig, type RunConfig } from "@/collectors/plan/run-config";
import { tell } from "@/lib/node/system/output";

/** Loads a policy, with its exceptions, as a run would. */
export async function localConfig(
  policy: string | undefined,
  flags: { offline?: boolean; analysisId?: string },
): Promise<RunConfig> {
  // With no console configured a run says so, which here would only be noise.
  const offline = flags.offline === true || !readConsoleConfig();
  // No run has the derived id, so it brings in the policy's own exceptions alone.
  const ids = analysisIdsOf({ analysisId: flags.analysisId, command: ["policy", "explain"] });
  const options = { policy, offline, mode: "enforce", isModeChosen: true, labels: {} } as const;
  const runConfig = await loadRunConfig(options, ids, tell);
  const { status } = await runConfig.knownStatus;
  if (status !== "active") tell(`This analysis is ${status}, so a run of it would be refused.`);
  for (const { id, message } of runConfig.degradations) if (id !== "status_unknown") tell(message);
  return runConfig;
}
