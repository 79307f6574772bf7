// The protected files of a job that the collector starts: finding them before it runs, and checking them after.
import { deny, type Decision } from "@/lib/policy/attempt";
import { realPathsOf } from "@/lib/policy/context";
import { PROTECTED_RULE } from "@/lib/policy/engine/file-rules";
import { fileZones } from "@/lib/policy/file-zones";
import { isWithin } from "@/lib/text/path-map";
import type { RunPlan } from "../plan/run-plan";
import type { Degradation } from "../recorder/event-recorder";
import type { JobEnd } from "../sandbox/gate/settings";
import { fileGaps } from "../sandbox/isolation/gaps";
import type { IsolationRequest, Machine } from "../sandbox/isolation/level";
import { exceptionGrants, pathsOf } from "../sandbox/protection/exception-grants";
import { ProtectedFiles } from "../sandbox/protection/protected-files";
import type { Recording } from "./backend";
import type { JobFolders } from "./job-folders";

/** Where the gate makes every write, protected paths are searched only for where their links lead. */
const FOLDERS_SEARCHED_FOR_LINKS = 50;

/**
 * What a level has to keep apart. It also notes in `context` what protected links lead to.
 * `brokered` is given where the gate opens files for the job: the folders in which the kernel need grant nothing.
 */
export function surveyProtection(
  { policy: { policy, file } }: RunPlan,
  { context, hardLinks, privateFolder }: JobFolders,
  machine: Machine,
  brokered?: string[],
): { request: IsolationRequest; protectedFiles: ProtectedFiles; gaps: Degradation[] } {
  // Git may write a repository outside scratch only if the gate opens its files, since the kernel cannot tell git apart.
  if (context.repository && !brokered) context.repository.isWritable = false;
  const named = fileZones(policy, context);
  const exceptions = { ...exceptionGrants(named), ...(brokered && { awaited: [] }) };
  const protectedFiles = new ProtectedFiles(
    named,
    policy.fs_writes.protected_paths,
    file ? [file] : [],
    brokered && FOLDERS_SEARCHED_FOR_LINKS,
  );

  context.protectedTargets = protectedFiles.linkTargets;
  const zones = fileZones(policy, context);
  const awaitedIn = new Set(exceptions.awaited.map(({ folder }) => folder));
  const protectedPaths = [
    ...new Set([
      ...(brokered ? [] : [...protectedFiles.found.paths, ...protectedFiles.linkTargets]),
      ...[...awaitedIn].flatMap((folder) => protectedFiles.foundNear(folder)),
    ]),
  ];
  const sockets = [
    ...policy.network.allowed_unix_sockets,
    ...policy.exceptions.flatMap(({ kind, target }) => (kind === "unix_socket" ? target : [])),
  ].flatMap((socket) => (socket.startsWith("@") ? [] : realPathsOf(socket, context)));
  const places = {
    brokered: brokered ?? [],
    named: [context.home, process.cwd(), ...sockets],
    root: privateFolder?.root ?? "",
  };
  const gaps = fileGaps(hardLinks, brokered !== undefined || protectedFiles.found.complete);
  return { request: { machine, zones, exceptions, protectedPaths, ...places }, protectedFiles, gaps };
}

/** Where a job may have left a program of its own. */
export function writableIn({ zones, exceptions }: IsolationRequest): string[] {
  return [...pathsOf(zones.writable), ...exceptions.awaited.map(({ path }) => path), ...exceptions.writable];
}

export function checkProtectedFiles(
  { auditLog }: RunPlan,
  protectedFiles: ProtectedFiles | undefined,
  { recorder, log }: Recording,
  end: JobEnd,
): void {
  const hasFailed = log.degradations.some(({ id }) => id === "audit_log");
  const isLogChanged = auditLog?.path !== undefined && !auditLog.isIntact && !hasFailed;
  if (end.madeEveryWrite) {
    if (isLogChanged)
      recorder.degrade({
        id: "audit_log",
        message: `Another program changed ${auditLog.path} during the run.`,
      });
    return;
  }
  const message =
    "It changed during the run by no call that the gate allowed: a raced write, or another program's.";
  const record = (target: string, decision: Decision): unknown =>
    recorder.record(
      { kind: "fs_write", target, detail: { op: "write", detected: true, message } },
      decision,
      "none",
    );
  for (const path of protectedFiles?.changed() ?? []) {
    const decision = recorder.evaluator.judge({ kind: "fs_write", op: "write", path, exists: true });
    const isExplained = [...log.unplanted].some((written) => isWithin(written, path));
    if (!decision.allowed && (!isExplained || decision.protection?.kind === "git config"))
      record(path, decision);
  }
  if (isLogChanged) record(auditLog.path ?? "", deny("high", PROTECTED_RULE));
}
