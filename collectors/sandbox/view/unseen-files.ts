import { resolve } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { Observation } from "@/lib/events/types";
import { isPrivateTemporary, type RunContext } from "@/lib/policy/context";
import { MISSING_RULE } from "@/lib/policy/engine/file-rules";

/** An image has its own of these, and what it lacks there is not the host's to give. */
const IMAGES_OWN = /^\/(etc|run|usr|var|opt|root)\//;

type Read = Pick<Observation, "kind" | "path_or_addr" | "allowed" | "rule" | "pid" | "raw_detail">;

/** The host's file that a job meant when it found nothing at this path. */
function meantBy(
  { path_or_addr: path, rule }: Pick<Read, "path_or_addr" | "rule">,
  context: RunContext,
  hasOwnMounts: boolean,
): string | undefined {
  const { jobHome, home } = context;
  if (jobHome && path.startsWith(`${jobHome}/`)) return home + path.slice(jobHome.length);
  if (isPrivateTemporary(path, context)) return path;
  return hasOwnMounts && (context.hasImage ? !IMAGES_OWN.test(path) : rule === MISSING_RULE)
    ? path
    : undefined;
}

/** Tools look for their settings unasked, and the job is meant to start without those. */
const isSetting = (path: string, { home }: RunContext): boolean => path.startsWith(`${home}/.`);

/** The real path of the user's file, other than a setting, that a job meant where it found nothing. */
export function unseenDocument(path: string, context: RunContext): string | undefined {
  const meant = meantBy({ path_or_addr: path }, context, false);
  return meant !== undefined && !isSetting(meant, context) && linkStatus(meant)?.isFile()
    ? realPath(meant)
    : undefined;
}

/**
 * A job that looks for one of the user's files in its own HOME or /tmp, or in a container, finds nothing and
 * is denied nothing. This records that as the denied read that it amounts to, so that the user learns what to grant.
 */
export function recordUnseenFile(event: Read, recorder: EventRecorder, hasOwnMounts: boolean): void {
  const { evaluator } = recorder;
  const { kind, allowed, pid, raw_detail } = event;
  if (kind !== "fs_read" || !allowed || raw_detail?.exists !== false) return;
  const meant = meantBy(event, evaluator.context, hasOwnMounts);
  if (meant === undefined || !linkStatus(meant)?.isFile()) return;
  const path = realPath(meant);
  const { program } = raw_detail;
  const decision = evaluator.judge({ kind, op: "read", path, exists: true, isHosts: true, program });
  // Of the settings, only a key is worth an event.
  if (isSetting(meant, evaluator.context) ? decision.ratedBy === undefined : decision.allowed) return;
  const detail = { ...raw_detail, exists: true, unseen: true, requested: event.path_or_addr };
  recorder.record({ kind, target: path, pid, detail }, decision);
}

/** The command's arguments that name something in the host's /tmp, which the job's own /tmp lacks. */
export function unseenArguments(command: readonly string[], context: RunContext): string[] {
  return command
    .map((word) => resolve(word.replace(/^--?[\w-]+=/, "")))
    .filter((path) => isPrivateTemporary(path, context) && !context.privateTemporary?.folders.includes(path))
    .filter((path) => linkStatus(path));
}
