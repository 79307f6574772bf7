import { join } from "node:path";
import type { AnalysisStatus } from "@/lib/events/types";
import { fetchAnalysisStatus, STATUS_TIMEOUT_MS } from "../delivery/client";
import type { ConsoleConfig } from "../delivery/config";
import { Holds, type HoldReason } from "../delivery/holds";
import { isRunFolderName, isUndelivered } from "../delivery/layout";
import { messageOf } from "../errors";
import type { Degradation } from "../events/referee";
import { ownFolders } from "../folders";
import type { AnalysisIds } from "./analysis";

/** Whether an analysis may run. */
export interface Standing {
  status: AnalysisStatus;
  /** Why, when it is this machine's memory and not the console that says so. */
  statusNote?: string;
  /** The id under which it is held, when that is one of an earlier version's. */
  analysisId?: string;
}

export interface StandingRequest {
  config: ConsoleConfig;
  analysisId: string;
  offline: boolean;
  gaps: Degradation[];
  notice(line: string): void;
}

/** A quarantine under any of its ids holds the analysis. */
export async function findStandingOfAll(
  { id, released }: AnalysisIds,
  request: Omit<StandingRequest, "analysisId">,
): Promise<Standing> {
  const [own, ...others] = await Promise.all([
    findStanding({ ...request, analysisId: id }),
    // One degradation is enough to say that the console did not answer.
    ...released.map(async (analysisId) => ({
      ...(await findStanding({ ...request, analysisId, gaps: [] })),
      analysisId,
    })),
  ]);
  return [own, ...others].find(({ status }) => status !== "active") ?? own;
}

/** Asks the console. Where that cannot be asked, or has yet to hear of a stop, this machine's holds decide. */
async function findStanding(request: StandingRequest): Promise<Standing> {
  const { config, analysisId, offline, gaps } = request;
  const holds = new Holds(ownFolders().spool, config.url, analysisId);
  // Read before asking: an answer releases only what the console knew of when it gave it.
  let reasons: HoldReason[] = [];
  try {
    reasons = holds.list();
  } catch (error) {
    const message = `Whether this analysis was stopped on this machine is unknown: ${messageOf(error)}`;
    gaps.push({ id: "holds_unknown", message });
  }
  if (offline) return held(reasons, "Run without --offline to learn of a release.");

  const unheard = await deliverStops(reasons, request);
  let status: AnalysisStatus;
  try {
    status = await fetchAnalysisStatus(config, analysisId);
  } catch (error) {
    const message = `Whether this analysis is quarantined is unknown. ${messageOf(error)}`;
    if (reasons.length === 0) gaps.push({ id: "status_unknown", message });
    return held(reasons, messageOf(error));
  }

  // What was set aside may be the violation itself, unless the console has been heard to quarantine.
  const wasNeverQuarantined = status === "active" && reasons.every(isRunFolderName);
  const doubted = wasNeverQuarantined ? await partlySetAside(reasons) : new Map<HoldReason, string[]>();

  try {
    if (status !== "active" && !reasons.includes(status)) holds.add(status);
    const standing = [status, ...unheard, ...doubted.keys()];
    for (const reason of reasons) if (!standing.includes(reason)) holds.remove(reason);
  } catch (error) {
    request.notice(`Cannot record this analysis's status on this machine: ${messageOf(error)}`);
  }
  if (status !== "active") return { status };
  if (doubted.size > 0) {
    const files = [...doubted.values()].flat().join(", ");
    const advice = `Part of that run never reached the console. To lift this, see to and then delete ${files}`;
    return held([...doubted.keys()], advice);
  }
  return held(
    unheard,
    "The console has yet to get that run. `sandbox-audit flush` sends it, or says why not.",
  );
}

function held(reasons: HoldReason[], advice: string): Standing {
  if (reasons.length === 0) return { status: "active" };
  const wasStopped = reasons.some(isRunFolderName);
  const source = wasStopped ? "A run of it was stopped on this machine." : "That is the console's last word.";
  const status = reasons.includes("rejected") ? "rejected" : "quarantined";
  return { status, statusNote: `${source} ${advice}` };
}

/** Sends the stopped runs that are still in the spool, and gives those that remain. */
async function deliverStops(
  reasons: HoldReason[],
  { config, notice }: StandingRequest,
): Promise<HoldReason[]> {
  const stops = reasons.filter(isRunFolderName);
  if (stops.length === 0) return [];
  const { deliverLeftovers } = await import("../delivery/leftovers");
  const spoolFolder = ownFolders().spool;
  const folders = stops.map((name) => join(spoolFolder, name));
  const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS);
  const report = (_kind: string, message: string): void => notice(message);
  await deliverLeftovers({ config, spoolFolder, folders, signal, report }).catch((error: unknown) =>
    notice(`Cannot deliver earlier runs from the spool: ${messageOf(error)}`),
  );
  return stops.filter((name) => isUndelivered(join(spoolFolder, name)));
}

/** The stopped runs of which something is in `set-aside/`, with those files. */
async function partlySetAside(reasons: HoldReason[]): Promise<Map<HoldReason, string[]>> {
  const found = new Map<HoldReason, string[]>();
  for (const stop of reasons.filter(isRunFolderName)) {
    const files = (await import("../delivery/set-aside")).setAsideOf(ownFolders().spool, stop);
    if (files.length > 0) found.set(stop, files);
  }
  return found;
}
