// A host rule is `host` or `host:port`, where the host is a name, `*.name` or an address. A request rule is a host
// rule with an optional list of methods before it and an optional path after it: `PUT,POST example.org:8443/api/*`.
import type { Credential } from "./document";
import type { Policy } from "./resolve";

export interface HostRule {
  host: string;
  /** Undefined for any. */
  port: number | undefined;
}

export interface RequestRule extends HostRule {
  entry: string;
  /** Empty for any. */
  methods: string[];
  path: string;
}

/** Splits a rule, whether or not it is in normal form. */
export function readRequestRule(entry: string): RequestRule {
  const [, methods, bracketed, bare = "", port, path = ""] =
    /^(?:([A-Za-z][A-Za-z, -]*) )?(?:\[([^\]]*)\]|([^/]*?))(?::(\d+))?(\/.*)?$/s.exec(entry) ?? [];
  return {
    entry,
    methods: methods?.split(/[, ]+/).filter(Boolean) ?? [],
    host: bracketed ?? bare,
    port: port === undefined ? undefined : Number(port),
    path,
  };
}

const oneSpelling = (host: string): string => (host === "127.0.0.1" || host === "::1" ? "localhost" : host);

export function coversHost(rule: HostRule, host: string, port: number): boolean {
  if (rule.port !== undefined && rule.port !== port) return false;
  return rule.host.startsWith("*.")
    ? host.endsWith(rule.host.slice(1))
    : oneSpelling(rule.host) === oneSpelling(host);
}

/** Any program can listen on a free port of loopback, so without TLS a key goes only to the port that is named. */
export function plainHttpPorts({ hosts }: Credential): number[] {
  return hosts.map((entry) => readRequestRule(entry).port ?? 80);
}

/** Whether the proxy has to look into some of the job's requests. */
export function needsInterception({ credentials, network: { requests } }: Policy): boolean {
  return credentials.length + requests.allow.length + requests.deny.length > 0;
}
