import type { AnalysisStatus } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { startBackgroundSender } from "../delivery/background";
import { fetchAnalysisStatus, STATUS_TIMEOUT_MS } from "../delivery/client";
import type { ConsoleConfig } from "../delivery/config";
import type { Contact } from "../delivery/contact";
import { HeldList } from "../delivery/held-list";
import {
  describeOtherConsole,
  identify,
  isAnotherConsole,
  isSameConsole,
  type Owner,
} from "../delivery/identity";
import { listRunFolders } from "../delivery/layout";
import { deliverLeftovers } from "../delivery/leftovers";
import { listStops, type Stop } from "../delivery/stops";
import { listUrlHolds, type UrlHold } from "../delivery/url-holds";
import type { Degradation } from "../recorder/event-recorder";
import type { AnalysisIds } from "./analysis";

/** Whether an analysis may run. */
export interface KnownStatus {
  status: AnalysisStatus;
  /** Why, when it is this machine's memory and not the console that says so. */
  statusNote?: string;
  /** The id under which it is held, when that is one of an earlier version's. */
  analysisId?: string;
  /** The console in use has no task for it. */
  isHeldElsewhere?: boolean;
}

export interface StatusRequest {
  /** The contact is under way, beside the questions that are asked here. Absent when no console is configured. */
  console?: { config: ConsoleConfig; contact: Promise<Contact> };
  analysisId: string;
  offline: boolean;
  gaps: Degradation[];
  notice(line: string): void;
}

const STOPPED_HERE = "A run of it was stopped on this machine.";

const stoppedHere = (advice: string): KnownStatus => ({
  status: "quarantined",
  statusNote: `${STOPPED_HERE} ${advice}`,
});

/** A quarantine under any of its ids holds the analysis. */
export async function findStatusOfAll(
  { id, released }: AnalysisIds,
  request: Omit<StatusRequest, "analysisId">,
): Promise<KnownStatus> {
  const [own, ...others] = await Promise.all([
    findStatus({ ...request, analysisId: id }),
    // One degradation is enough to say that the console did not answer.
    ...released.map(async (analysisId) => ({
      ...(await findStatus({ ...request, analysisId, gaps: [] })),
      analysisId,
    })),
  ]);
  const knownStatus = [own, ...others].find(({ status }) => status !== "active") ?? own;
  // A refused run delivers nothing itself, and the reviewer needs the events of the run that was stopped.
  const spoolFolder = ownFolders().spool;
  if (
    knownStatus.status !== "active" &&
    request.console &&
    !request.offline &&
    listRunFolders(spoolFolder).length > 0
  )
    startBackgroundSender(spoolFolder, request.console.config);
  return knownStatus;
}

/** Asks the console. Where that cannot be asked, or has yet to hear of a stop, this machine's holds decide. */
async function findStatus(request: StatusRequest): Promise<KnownStatus> {
  const { analysisId, offline, gaps } = request;
  const config = request.console?.config;
  const spoolFolder = ownFolders().spool;
  const ask = (): Promise<AnalysisStatus | { failure: string }> =>
    offline || !config
      ? Promise.resolve({ failure: "Run without --offline to learn of a release." })
      : fetchAnalysisStatus(config, analysisId).catch((error: unknown) => ({ failure: messageOf(error) }));
  try {
    // Read before asking, since another collector may see a stop released at any moment.
    const stops = listStops(spoolFolder, { analysisId });
    const urlHolds = listUrlHolds(spoolFolder).filter((hold) => hold.isOf(config?.url ?? "", analysisId));
    const asking = ask();
    const contact = await request.console?.contact;
    const answer = await asking;
    const failure = typeof answer === "string" ? undefined : answer.failure;
    for (const stop of stops) {
      const knownStatus = await judgeStop(stop, config, contact?.owner, failure);
      if (knownStatus) return knownStatus;
    }
    if (config && contact && typeof answer === "string")
      return urlHolds.length > 0
        ? await settleUrlHolds(urlHolds, request, config, contact)
        : { status: answer };

    if (urlHolds.length > 0) {
      const status = urlHolds.some(({ reason }) => reason === "rejected") ? "rejected" : "quarantined";
      return { status, statusNote: `That is the console's last word. ${failure}` };
    }
    const listed = findListed(spoolFolder, analysisId, contact?.owner, failure);
    if (!listed && config && !offline)
      gaps.push({
        id: "status_unknown",
        message: `Whether this analysis is quarantined is unknown. ${failure}`,
      });
    return listed ?? { status: "active" };
  } catch (error) {
    const statusNote = `That is assumed, because this machine's holds cannot be read: ${messageOf(error)}`;
    return { status: "quarantined", statusNote };
  }
}

/** A console whose id is unknown could be any of those that this machine has met, so all their lists count. */
function findListed(
  spoolFolder: string,
  analysisId: string,
  owner?: Owner,
  failure?: string,
): KnownStatus | undefined {
  const lists = owner?.console_id ? [new HeldList(spoolFolder, owner.console_id)] : HeldList.all(spoolFolder);
  for (const list of lists) {
    const status = list.statusOf(analysisId);
    if (status === "active") continue;
    if (owner?.console_id) return { status, statusNote: `That is the console's last word. ${failure}` };
    const other = describeOtherConsole({ url: list.url ?? "", console_id: list.consoleId });
    return { status, statusNote: `This machine has a hold on it, and ${other}`, isHeldElsewhere: true };
  }
  return undefined;
}

/** Undefined when the stop holds the analysis no longer, or is another console's. `failure` is why the console cannot be asked. */
async function judgeStop(
  stop: Stop,
  config?: ConsoleConfig,
  owner?: Owner,
  failure?: string,
): Promise<KnownStatus | undefined> {
  const { record } = stop;
  if (!record)
    return stoppedHere(
      `Its record is damaged, or needs a newer sandbox-audit. Have a person judge that run, and then delete ${stop.file}`,
    );
  const addressee = identify(ownFolders().spool, record);
  if (!config || !owner || !isSameConsole(addressee, owner)) {
    // Replacing a console must not release what nobody has seen.
    const isReplaced = record.url === owner?.url && !stop.isStored;
    if (owner && isAnotherConsole(addressee, owner) && !isReplaced) return undefined;
    const advice = `The stop still holds, because ${describeOtherConsole(addressee, owner)}`;
    return { ...stoppedHere(advice), isHeldElsewhere: true };
  }
  if (failure) return stoppedHere(failure);
  try {
    const status = await stop.present(config, owner, AbortSignal.timeout(STATUS_TIMEOUT_MS));
    return status === "active" ? undefined : { status };
  } catch (error) {
    return stoppedHere(`The console did not take that stop. ${messageOf(error)}`);
  }
}

/** Such a hold has no copy of its stop, so it lasts until the console has all of the stopped run. */
async function settleUrlHolds(
  holds: UrlHold[],
  { analysisId, notice }: StatusRequest,
  config: ConsoleConfig,
  contact: Contact,
): Promise<KnownStatus> {
  const folders = holds.flatMap(({ runFolder }) => runFolder ?? []);
  const report = (_kind: string, message: string): void => notice(message);
  const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS);
  await deliverLeftovers({ config, spoolFolder: ownFolders().spool, folders, contact, signal, report });
  if (holds.some(({ runFolder }) => runFolder))
    return stoppedHere(
      "The console has yet to get that run. `sandbox-audit flush` sends it, or says why not.",
    );
  const status = await fetchAnalysisStatus(config, analysisId).catch(() => "quarantined" as const);
  const files = holds.flatMap(({ setAside }) => setAside);
  if (status === "active" && files.length > 0)
    return stoppedHere(
      `Part of that run never reached the console. To lift this, see to and then delete ${files.join(", ")}`,
    );
  if (status === "active") for (const hold of holds) hold.remove();
  return { status };
}
