import ipaddr from "ipaddr.js";
import { CAPABILITIES } from "@/lib/events/capabilities";
import type { EventKind, Severity } from "@/lib/events/types";
import { isStandIn, normalAddress } from "../addresses";
import type { Attempt, ConnectAttempt, ExecAttempt, FileAttempt, LookupAttempt, WriteOp } from "../attempt";
import { plainContext, type RunContext, type RunFacts } from "../context";
import { APPROVAL_RULE, DEFERRED_RULE } from "../engine/approval-rules";
import { OWN_MEMORY_RULE, ROOT_ONLY_RULE, SAVING_RULE } from "../engine/file-rules";
import { OWN_NAME_RULE } from "../engine/network-rules";
import { REPOSITORY_RULE } from "../file-zones";
import { FINDINGS } from "../protected-kinds";

/** As much of a stored event as judging it again needs. `raw_detail` comes from outside, in any shape. */
export interface RecordedEvent {
  kind: EventKind;
  path_or_addr: string;
  rule?: string | null;
  raw_detail?: unknown;
}

/** A stored event together with the decision that was recorded for it. */
export interface ObservedEvent extends RecordedEvent {
  severity: Severity;
  allowed: boolean;
  blocked: boolean;
  count?: number;
  pid?: number | null;
}

export interface RecordedRun {
  home?: string | null;
  scratch?: string | null;
  facts?: RunFacts | null;
}

/** No stored path holds a NUL, so what a policy says of a folder that was not recorded matches nothing. */
export const UNKNOWN_HOME = "/\0home";
export const UNKNOWN_SCRATCH = "/\0scratch";

const WRITE_OPS: readonly WriteOp[] = [
  "write",
  "create",
  "mkdir",
  "remove",
  "rename",
  "link",
  "symlink",
  "metadata",
  "truncate",
];
const LISTENERS = ["job", "other", "none"] as const;
const INTENTS = ["forbidden", "probe", "collector"] as const;
const DEFAULT_PORT = 443;
/** Only the last `@` can end the credentials. Trying each would take quadratic time. */
const ENDPOINT =
  /^(?:(\w+):\/\/)?(?:[^/]*@(?=[^@/]+(?:\/|$)))?(?:\[([^\]]+)\]|([^:/]+))(?::(\d{1,5}))?(?:\/.*)?$/s;

/** Decisions that the collector reaches by itself, whatever the policy says. */
const BUILT_IN_RULES: ReadonlySet<string> = new Set([
  "name_server",
  "network.tls_server_name",
  "network.http_host",
  "network.requests.protocol",
]);

export function detailField({ raw_detail }: RecordedEvent, key: string): unknown {
  return typeof raw_detail === "object" && raw_detail !== null ? Reflect.get(raw_detail, key) : undefined;
}

export function detailText(event: RecordedEvent, key: string): string | undefined {
  const value = detailField(event, key);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function detailCount(event: RecordedEvent, key: string): number | undefined {
  const value = detailField(event, key);
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

function detailChoice<T>(event: RecordedEvent, key: string, choices: readonly T[]): T | undefined {
  const value = detailField(event, key);
  return choices.find((choice) => choice === value);
}

const wasApproved = ({ rule }: RecordedEvent): true | undefined => rule === APPROVAL_RULE || undefined;

/** A folded event counts attempts anywhere below its path. `folded: false` means that the first was on the path itself. */
export function isFolded(event: RecordedEvent): boolean {
  return typeof detailField(event, "folded") === "boolean";
}

/** An absolute path with no `.`, `..` or spare slash. The collector's are like that already; other senders' may not be. */
export function normalPath(text: string): string | undefined {
  if (!text.startsWith("/")) return undefined;
  if (!/\/\.{0,2}(\/|$)/.test(text)) return text;
  const kept: string[] = [];
  for (const component of text.split("/")) {
    if (component === "..") kept.pop();
    else if (component !== "" && component !== ".") kept.push(component);
  }
  return `/${kept.join("/")}`;
}

/**
 * What the evaluator was asked, or undefined when no policy has a say in the event. Where a sender gives no
 * detail, a file exists and is plainly read or written, and a connection is TCP to somebody else's server.
 */
export function attemptOf(event: RecordedEvent): Attempt | undefined {
  const { kind, path_or_addr: target } = event;
  if (target === "" && kind !== "process_depth" && kind !== "process_fanout") return undefined;
  if (BUILT_IN_RULES.has(event.rule ?? "")) return undefined;
  switch (kind) {
    case "fs_read":
    case "fs_write":
      return fileAttemptOf(event);
    case "net_connect":
      return connectAttemptOf(event);
    case "net_listen": {
      const { name = "", port = 0 } = endpointOf(target) ?? {};
      const address = addressOf(name);
      return address === undefined ? undefined : { kind, address, port };
    }
    case "dns_query":
      return lookupAttemptOf(event);
    case "process_exec": {
      const path = normalPath(target);
      const facts = { requested: detailText(event, "requested"), isApproved: wasApproved(event) };
      return path === undefined ? undefined : { kind, path, ...facts };
    }
    case "process_depth":
    case "process_fanout": {
      const value = detailCount(event, kind === "process_depth" ? "depth" : "children");
      return value === undefined ? undefined : { kind, value };
    }
    case "syscall": {
      const intent = detailChoice(event, "intent", INTENTS);
      return intent && { kind, intent };
    }
    case "capability": {
      const capability = detailChoice(event, "capability", CAPABILITIES);
      return capability && { kind, capability };
    }
    default:
      return undefined;
  }
}

/** The kernel starts a script's interpreter without a call of its own, so the script's event stands for both. */
export function interpreterOf(event: RecordedEvent): ExecAttempt | undefined {
  const path = event.kind === "process_exec" ? detailText(event, "program") : undefined;
  return path?.startsWith("/") ? { kind: "process_exec", path } : undefined;
}

function fileAttemptOf(event: RecordedEvent): FileAttempt | undefined {
  const path = normalPath(event.path_or_addr);
  // A change that was only noticed afterwards was no call that a rule could have let through.
  if (path === undefined || detailField(event, "detected") === true) return undefined;
  const op = detailChoice(event, "op", WRITE_OPS) ?? "write";
  const said = detailField(event, "exists");
  const exists = typeof said === "boolean" ? said : event.kind === "fs_read" || !/^(create|mkdir)$/.test(op);
  const program = detailText(event, "program");
  const foreign = detailField(event, "foreign") === true;
  const isOwn = event.rule === SAVING_RULE || event.rule === OWN_MEMORY_RULE || undefined;
  const facts = { path, exists, program, foreign, isOwn, isApproved: wasApproved(event) };
  if (event.kind === "fs_read") {
    const isList = detailField(event, "op") === "list";
    const isHosts = detailField(event, "unseen") === true || undefined;
    const rootOnly = event.rule === ROOT_ONLY_RULE || undefined;
    return { kind: "fs_read", op: isList ? "list" : "read", ...facts, rootOnly, isHosts };
  }
  const inNewRepository = detailField(event, "in_new_repository") === true;
  const found = {
    finding: detailChoice(event, "finding", FINDINGS),
    gitFolder: detailText(event, "git_folder"),
    isFutile: detailField(event, "futile") === true || undefined,
    underGit: event.rule === REPOSITORY_RULE || undefined,
  };
  return { kind: "fs_write", op, ...facts, inNewRepository, ...found };
}

/** A fact that the event lacks is inferred from the rule that decided. */
function lookupAttemptOf(event: RecordedEvent): LookupAttempt {
  const host = event.path_or_addr.replace(/^([^:]+):\d+$/, "$1");
  const holds = (fact: string, rule: string): true | undefined =>
    detailField(event, fact) === true || event.rule === rule || undefined;
  return {
    kind: "dns_query",
    host,
    ownName: holds("own_name", OWN_NAME_RULE),
    reverse: holds("reverse", "reverse_lookup"),
    isDeferrable: event.rule === DEFERRED_RULE || undefined,
    searchStem: detailText(event, "search_stem") ?? (event.rule === "search_suffix" ? host : undefined),
  };
}

function connectAttemptOf(event: RecordedEvent): Attempt | undefined {
  const target = event.path_or_addr;
  const listener = detailChoice(event, "listener", LISTENERS);
  if (/^(unix:|[/@])/.test(target)) {
    const path = target.replace(/^unix:(\/\/(?=\/))?/, "");
    return { kind: "net_connect", protocol: "unix", path, listener: listener ?? "other" };
  }
  const endpoint = endpointOf(target);
  if (!endpoint) return undefined;
  const { name, port = DEFAULT_PORT } = endpoint;
  const protocol = detailField(event, "protocol") === "udp" ? "udp" : "tcp";
  const attempt: ConnectAttempt = { kind: "net_connect", protocol, port, listener };
  const [method, path] = [detailText(event, "method"), detailText(event, "url_path")];
  if (method && path) {
    const methods = [method, ...(detailText(event, "method_overrides")?.split(",") ?? [])];
    return { ...attempt, host: name, request: { methods, path } };
  }
  if (wasApproved(event)) attempt.isApproved = attempt.isAddressApproved = true;

  // Sampling gives the address as the target and the name in the detail; the gate, the other way round.
  const host = [name, detailText(event, "host")].find((text) => text && addressOf(text) === undefined);
  const address = addressOf(detailText(event, "address") ?? "") ?? addressOf(name);
  if (host !== undefined) attempt.host = host;
  if (address !== undefined && !(host !== undefined && isStandIn(address))) attempt.address = address;
  return attempt;
}

/** Reads `host`, `host:port`, `[address]:port` or a URL. */
export function endpointOf(text: string): { name: string; port?: number } | undefined {
  if (text.includes("::") && ipaddr.IPv6.isValid(text)) return { name: text };
  const [, scheme, bracketed, bare, digits] = ENDPOINT.exec(text) ?? [];
  const name = bracketed ?? bare;
  const port = digits === undefined ? (scheme === "http" ? 80 : undefined) : Number(digits);
  return name === undefined || (port ?? 0) > 0xffff ? undefined : { name, port };
}

function addressOf(name: string): string | undefined {
  if (name === "localhost") return "127.0.0.1";
  // The parser refuses by throwing, which is too slow to ask of every name.
  return /^\d[\da-fx.]*$|:/i.test(name) && ipaddr.isValid(name) ? normalAddress(name) : undefined;
}

/**
 * The context that the run's evaluator had. Without `home` or `scratch`, entries that start with `~` or `.`
 * match nothing. Without `facts`, the private HOME, the collector's own files and the host's links are unknown.
 */
export function contextOfRun({ home, scratch, facts }: RecordedRun): RunContext {
  const folders = {
    home: normalPath(home ?? "") ?? UNKNOWN_HOME,
    scratch: normalPath(scratch ?? "") ?? UNKNOWN_SCRATCH,
  };
  return { ...plainContext(folders.home, folders.scratch), ...facts, ...folders };
}
