// Chooses a run's backend and addons. The optional ones are loaded only when asked for: see cli/optional-parts.ts.
import type { Addon } from "../addons/addon";
import type { Backend } from "../backends/backend";
import { hostBackend } from "../backends/host/backend";
import type { RunOptions } from "../plan/options";
import type { RunPlan } from "../plan/run-plan";
import type { GateThread } from "../sandbox/gate/thread";
import { isContainerLevel } from "@/lib/events/isolation-levels";

export async function backendFor({ isolation }: RunOptions, gate: GateThread): Promise<Backend> {
  if (!isContainerLevel(isolation)) return hostBackend(isolation, gate);
  return (await import("../backends/container/backend")).containerBackend(isolation);
}

export async function openAddons(plan: RunPlan): Promise<Addon[]> {
  const { options, profile } = plan;
  const addons: Addon[] = [];
  if (options.verify) addons.push((await import("../addons/scan/verify-run")).verifyAddon(plan));
  if (options.captureOutput || options.inspectOutput)
    addons.push((await import("../addons/output-capture")).outputAddon(plan));
  if (options.snapshot)
    addons.push(new (await import("../addons/workspace/run-snapshots")).RunSnapshots(plan));
  if (profile) addons.push((await import("../addons/profile-file")).profileAddon(plan, profile));
  return addons;
}
