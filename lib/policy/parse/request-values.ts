import ipaddr from "ipaddr.js";
import { durationMs } from "@/lib/text/duration";
import { normalAddress } from "../addresses";
import { readRequestRule, type HostRule } from "../host-rules";
import { BadValue, normalDomain, refuseIf } from "./values";

const METHODS =
  "GET HEAD POST PUT PATCH DELETE OPTIONS TRACE QUERY PROPFIND PROPPATCH MKCOL COPY MOVE LOCK UNLOCK REPORT";
const MAX_TIMEOUT_MS = 24 * 3_600_000;

const withoutScheme = (text: string): string => text.replace(/(?<=^| )(https?|wss?):\/\//i, "");

function spell({ host, port }: HostRule): string {
  refuseIf(port !== undefined && (port < 1 || port > 65535), "needs a port from 1 to 65535.");
  refuseIf(host === "*", "would match every host. Name each one, or write *.example.org.");
  const isAddress =
    ipaddr.IPv4.isValidFourPartDecimal(host) || (ipaddr.IPv6.isValid(host) && !host.includes("%"));
  const name = isAddress ? normalAddress(host) : normalDomain(host);
  return (name.includes(":") ? `[${name}]` : name) + (port === undefined ? "" : `:${port}`);
}

export function normalCredentialHost(text: string): string {
  const { methods, path, ...rule } = readRequestRule(withoutScheme(text));
  refuseIf(
    methods.length > 0 || path.length > 1,
    "must be one host, with or without a port. Methods and paths go in network.requests.",
  );
  return spell(rule);
}

export function normalRequestRule(text: string): string {
  const { methods: written, path, ...rule } = readRequestRule(withoutScheme(text.replace(/^\* +/, "")));
  const methods = [...new Set(written.map((method) => method.toUpperCase()))];
  const unknown = methods.find((method) => !METHODS.split(" ").includes(method));
  if (unknown)
    throw new BadValue(`has ${unknown}, which is no HTTP method. Write it as POST example.org/path.`);
  refuseIf(
    rule.host === "" || METHODS.split(" ").includes(rule.host),
    "needs a host, as in POST example.org/path. In [brackets], put a rule with a comma in quotes.",
  );
  refuseIf(/[?#]/.test(path), "has a query. A rule is matched against the path alone.");
  refuseIf(/[^/]\*\*|\*\*[^/]/.test(path), "has ** within a name. Write * there, or ** between two slashes.");
  refuseIf(/\/\.\.?(\/|$)/.test(path), "has a . or a .. in it. Write the path that it leads to.");
  // A request's path arrives with its other characters escaped.
  const escaped = path.replace(/[^!-~]+/g, encodeURIComponent).replace(/(\/(\*\*)?)+$/, "");
  return (methods.length > 0 ? `${methods.join(",")} ` : "") + spell(rule) + escaped;
}

export function normalCredentialName(text: string): string {
  refuseIf(!/^[A-Za-z_]\w*$/.test(text), "must be one variable's name, with no value, such as GITHUB_TOKEN.");
  refuseIf(text.startsWith("SANDBOX_AUDIT_"), "is the collector's own, which no job may use.");
  return text;
}

export function normalTimeout(text: string): string {
  const ms = durationMs(text);
  refuseIf(!(ms >= 1000 && ms <= MAX_TIMEOUT_MS), "must be a time from 1s to 24h, such as 2m.");
  return /^[\d.]+$/.test(text) ? `${text}s` : text.toLowerCase().replaceAll(" ", "");
}
