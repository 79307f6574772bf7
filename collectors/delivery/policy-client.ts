import type { Assignment } from "@/lib/policy/assignment";
import { ALLOWANCE_KINDS, type PolicyException } from "@/lib/policy/exception";
import { isPolicyName, isPresetName, type PolicySource } from "@/lib/policy/names";
import type { CurrentVersion } from "@/lib/policy/rollout";
import { STATUS_TIMEOUT_MS } from "./client";
import type { ConsoleConfig } from "./config";
import { isUnknownToConsole, requestConsole, unexpectedReply } from "./request";

export type PolicyVersion = CurrentVersion & { assignments?: Assignment[] };

function isAssignment(value: Record<string, unknown> | null): boolean {
  const { label, host, policy } = value ?? {};
  const isSelector = [label, host].every((each) => each === null || typeof each === "string");
  return isSelector && typeof policy === "string" && isPolicyName(policy);
}

export function isPolicyVersion(value: {
  version?: unknown;
  yaml?: unknown;
  assignments?: unknown;
}): value is PolicyVersion {
  const { version, yaml, assignments = [] } = value;
  return (
    Number.isSafeInteger(version) &&
    typeof yaml === "string" &&
    Array.isArray(assignments) &&
    assignments.every(isAssignment)
  );
}

/** Undefined when this is no list of exceptions. A kind that only a newer release knows allows nothing here. */
export function readExceptions(value: unknown): PolicyException[] | undefined {
  if (!Array.isArray(value)) return undefined;
  const known: PolicyException[] = [];
  for (const item of value as (Record<string, unknown> | null)[]) {
    const { id, kind: written, target, expires_at } = item ?? {};
    if (typeof id !== "string" || typeof target !== "string" || target === "") return undefined;
    if (expires_at !== null && typeof expires_at !== "string") return undefined;
    const kind = ALLOWANCE_KINDS.find((each) => each === written);
    if (kind) known.push({ id, kind, target, expires_at });
  }
  return known;
}

/** Undefined when the console says that it has no policy of this name. */
export async function fetchPolicy(config: ConsoleConfig, name: string): Promise<PolicyVersion | undefined> {
  const path = `/api/senate/policies/${encodeURIComponent(name)}?trials=true`;
  const reply = await requestConsole(config, { path, timeoutMs: STATUS_TIMEOUT_MS });
  const { version, yaml, only_for, otherwise, assignments } = reply.json;
  const policy = {
    version,
    yaml,
    assignments,
    ...(!!otherwise && isPolicyVersion(otherwise) && { only_for, otherwise }),
  };
  if (reply.status === 200 && isPolicyVersion(policy)) return policy;
  // A console knows every preset.
  if (isUnknownToConsole(reply) && !isPresetName(name)) return undefined;
  throw unexpectedReply(config, reply);
}

export interface ActiveExceptions {
  all: PolicyException[];
  /** Those that hold for the whole policy. */
  shared: PolicyException[];
}

export async function fetchExceptions(
  config: ConsoleConfig,
  query: { policy: string; source: PolicySource; analysis_id: string },
): Promise<ActiveExceptions> {
  const path = `/api/senate/exceptions/active?${new URLSearchParams(query)}`;
  const reply = await requestConsole(config, { path, timeoutMs: STATUS_TIMEOUT_MS });
  const all = reply.status === 200 ? readExceptions(reply.json.exceptions) : undefined;
  const { policy_wide: ids } = reply.json;
  if (!all || !Array.isArray(ids)) throw unexpectedReply(config, reply);
  return { all, shared: all.filter(({ id }) => ids.includes(id)) };
}
