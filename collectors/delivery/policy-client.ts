import { ALLOWANCE_KINDS, type PolicyException } from "@/lib/policy/exception";
import type { PolicySource } from "@/lib/policy/names";
import { STATUS_TIMEOUT_MS } from "./client";
import type { ConsoleConfig } from "./config";
import { requestConsole, unexpectedReply } from "./request";

export interface PolicyVersion {
  version: number;
  yaml: string;
}

export function isPolicyVersion(value: { version?: unknown; yaml?: unknown }): value is PolicyVersion {
  return Number.isSafeInteger(value.version) && typeof value.yaml === "string";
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
  const path = `/api/senate/policies/${encodeURIComponent(name)}`;
  const reply = await requestConsole(config, { path, timeoutMs: STATUS_TIMEOUT_MS });
  const { version, yaml, status } = reply.json;
  const policy = { version, yaml };
  if (reply.status === 200 && isPolicyVersion(policy)) return policy;
  // Only a problem document counts: any web server answers 404 to a wrong URL.
  if (reply.status === 404 && status === 404) return undefined;
  throw unexpectedReply(config, reply);
}

/** Without `analysis_id`, those that hold for the whole policy. */
export async function fetchExceptions(
  config: ConsoleConfig,
  query: { policy: string; source: PolicySource; analysis_id?: string },
): Promise<PolicyException[]> {
  const path = `/api/senate/exceptions/active?${new URLSearchParams(query)}`;
  const reply = await requestConsole(config, { path, timeoutMs: STATUS_TIMEOUT_MS });
  const exceptions = reply.status === 200 ? readExceptions(reply.json.exceptions) : undefined;
  if (!exceptions) throw unexpectedReply(config, reply);
  return exceptions;
}
