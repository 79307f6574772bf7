// What a collector and a console say to each other while a job waits for a reviewer.
import type { EventDetail, EventKind } from "../events/types";
import type { AskKind } from "./document";

export const DECISIONS = ["allow_once", "allow_run", "deny"] as const;
export type ApprovalDecision = (typeof DECISIONS)[number];

/** `withdrawn`: the job stopped waiting before the time was up. */
export const APPROVAL_STATUSES = ["pending", "allowed", "denied", "expired", "withdrawn"] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

export const APPROVAL_LIMITS = { pending: 10, perRun: 100, targets: 20, leadUp: 8 } as const;

/** An attempt that waits, in the terms of the event that will record it. */
export interface Question {
  asks: AskKind;
  kind: EventKind;
  target: string;
  pid: number;
  detail: EventDetail;
}

/** Gives undefined when nobody answers. Aborting says that this caller has stopped waiting. */
export type Ask = (question: Question, signal: AbortSignal) => Promise<ApprovalDecision | undefined>;

type Subject = Pick<Question, "asks" | "target" | "detail">;

/** What an answer for the whole run covers. A name and the internal address that it leads to are asked about apart. */
export function lastingKeyOf({ asks, target, detail }: Subject): string {
  return `${asks} ${detail.address ?? ""} ${target}`;
}

/** Questions with one key share a request. A yes to changing a file's mode is none to removing it. */
export function keyOf(question: Subject): string {
  return `${question.detail.op} ${lastingKeyOf(question)}`;
}

export const isAllowing = (decision: ApprovalDecision | undefined): boolean =>
  decision === "allow_once" || decision === "allow_run";

export const DECISION_WORDS: Record<ApprovalDecision, string> = {
  allow_once: "allowed it once",
  allow_run: "allowed it for this run",
  deny: "denied it",
};

const VERBS: Record<string, string> = {
  list: "list",
  create: "create",
  mkdir: "create the folder",
  remove: "remove",
  rename: "rename or replace",
  metadata: "change the mode, owner or times of",
};
const USUAL_VERBS: Record<AskKind, string> = {
  host: "connect to",
  read: "read",
  write: "write to",
  program: "run",
};

/** Continues "The job wants to". */
export function verbFor(kind: AskKind, op: unknown): string {
  return typeof op === "string" && Object.hasOwn(VERBS, op) ? `${VERBS[op]}` : USUAL_VERBS[kind];
}

export interface Wish {
  kind: AskKind;
  op?: string | null;
  targets: string[];
  address?: string | null;
  program?: string | null;
}

/** Such as "`curl` wants to connect to `example.org:443`". It has not been passed through `visible`. */
export function describeWish({ kind, op, targets, address, program }: Wish): string {
  const [first = "", ...others] = targets;
  const actor = program ? `\`${program.slice(program.lastIndexOf("/") + 1)}\`` : "The job";
  const place = address && !first.includes(address) ? ` at ${address}` : "";
  const more = others.length > 0 ? ` and ${others.length} more in its folder` : "";
  return `${actor} wants to ${verbFor(kind, op)} \`${first}\`${place}${more}`;
}
