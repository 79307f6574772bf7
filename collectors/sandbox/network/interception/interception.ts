import { createSecureContext, type SecureContext } from "node:tls";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { CERTIFICATE_REFUSED } from "@/collectors/recorder/hints";
import type { EventDetail } from "@/lib/events/types";
import { lookUpBriefly } from "@/lib/node/net/lookups";
import { fixedAddresses, type Target } from "@/lib/node/net/targets";
import { isLoopback } from "@/lib/policy/addresses";
import { deny, type Decision, type HttpRequest } from "@/lib/policy/attempt";
import { allowedPorts } from "@/lib/policy/engine/network-rules";
import { coversHost, readRequestRule, type HostRule } from "@/lib/policy/host-rules";
import { hostAndPort } from "@/lib/policy/hosts";
import type { Claim } from "../claims";
import { Refusal } from "../refusal";
import type { Authority } from "./authority";
import { Masking } from "./masking";
import { holdsPlaceholder, withValue, type Secret } from "./secrets";

const MAX_METHODS = 8;
const MAX_RECORDED_PATH = 2000;
const METHOD_OVERRIDE = /^x[-_](http[-_]method([-_]override)?|method[-_]override)$/i;
/** A compressed reply or frame could not be searched for the secret as it passes. */
const COMPRESSION = /^(accept-encoding|sec-websocket-extensions)$/i;

export interface Outgoing extends Target {
  method: string;
  /** With its query. */
  path: string;
  /** Names and values in turn. */
  headers: string[];
  isSecure: boolean;
  /** The server's, unless an upstream proxy chose it. */
  address: string | undefined;
}

const nameAt = (headers: string[], index: number): string => headers[index - (index % 2)] ?? "";

/** Many frameworks take the method from a header or from `_method`. */
function requestOf({ method, path: whole, headers }: Outgoing): HttpRequest {
  const [path = "", query] = whole.split(/\?(.*)/s);
  const inHeaders = headers.filter(
    (_, index) => index % 2 === 1 && METHOD_OVERRIDE.test(nameAt(headers, index)),
  );
  const overrides = [...inHeaders, ...new URLSearchParams(query).getAll("_method")].flatMap(
    (each) => each.toUpperCase().match(/[A-Z]{3,10}/g) ?? [],
  );
  const methods = [...new Set([method, ...overrides])];
  if (methods.length > MAX_METHODS) throw new Refusal("denied", "The request names too many methods.");
  return { methods, path };
}

/** What the proxy does with the requests to hosts that have a credential or a request rule. */
export class Interception {
  private readonly masking: Masking;
  private readonly hosts: Map<Secret, HostRule[]>;
  /** Each `pid host` that has sent a request, or has been reported for sending none. */
  private readonly heardFrom = new Set<string>();
  private context: SecureContext | undefined;

  constructor(
    private readonly recorder: EventRecorder,
    readonly authority: Authority,
    private readonly authorities: string[],
    private readonly secrets: Secret[],
  ) {
    this.masking = new Masking(secrets.map(({ value }) => value));
    this.hosts = new Map(secrets.map((secret) => [secret, secret.hosts.map(readRequestRule)]));
  }

  /** For verifying the real servers. */
  get trusted(): SecureContext {
    return (this.context ??= createSecureContext({ ca: this.authorities }));
  }

  /**
   * The host whose requests the proxy has to read in this tunnel, if there is one. `named` is whom the client asks
   * for. Where the job chose the `address` itself, that name proves nothing. Throws a Refusal.
   */
  async takesOver(
    claim: Claim,
    named: Target,
    address: string | undefined,
    protocol: "tls" | "http" | "other",
  ): Promise<Target | undefined> {
    const { requests, policy } = this.recorder.evaluator;
    const { port } = named;
    const target =
      address === undefined || requests.governs(named.host, port) ? named : { host: address, port };
    const isGoverned = (await this.governedName(target)) !== undefined;
    if (protocol === "other") {
      const message = "The host has rules for requests, so it takes only HTTP.";
      if (isGoverned) this.enforce(claim, target, deny("medium", "network.requests.protocol"), { message });
      return undefined;
    }
    if (isGoverned) return target;
    if (this.secrets.some((secret) => this.rulesFor(secret, named).length > 0)) return named;
    // Nothing says which addresses a wildcard stands for.
    return target !== named && requests.hasWildcardAt(port, allowedPorts(policy)) ? target : undefined;
  }

  /** A shared front end would serve whichever site the Host header names. */
  checkNames(claim: Claim, target: Target, names: string[]): void {
    const message = `It was asked for on a connection to ${hostAndPort(target.host, target.port)}.`;
    for (const host of names.filter((name) => name !== target.host))
      this.enforce(claim, { ...target, host }, deny("medium", "network.http_host"), { message });
  }

  /** Judges and records a request, and gives the headers to send. Throws a Refusal. Undefined for any other host's. */
  async admit(
    claim: Claim,
    outgoing: Outgoing,
  ): Promise<{ headers: string[]; masking?: Masking } | undefined> {
    const governed = await this.governedName(outgoing);
    const offered = this.secrets.filter((secret) => this.rulesFor(secret, outgoing).length > 0);
    if (governed === undefined && offered.length === 0) return undefined;
    this.heardFrom.add(`${claim.pid} ${outgoing.host}`);

    const text = outgoing.headers.join("\n");
    const used: Secret[] = [];
    for (const secret of offered.filter((each) => holdsPlaceholder(text, each))) {
      if (outgoing.isSecure || (await this.isSafeInPlain(secret, outgoing))) used.push(secret);
      else
        this.report(
          claim,
          outgoing,
          `${secret.env} was not put into a request without TLS. Plain HTTP gets a key only on loopback, at port 80 or the port that the credential names.`,
        );
    }
    const request = requestOf(outgoing);
    const target = { host: governed ?? outgoing.host, port: outgoing.port };
    const decision = this.recorder.evaluator.judge({
      kind: "net_connect",
      protocol: "tcp",
      ...target,
      request,
    });
    this.enforce(claim, target, decision, {
      op: "request",
      method: outgoing.method,
      method_overrides: request.methods.slice(1).join(",") || undefined,
      url_path: request.path.slice(0, MAX_RECORDED_PATH),
      credentials: (decision.allowed && used.map(({ env }) => env).join(",")) || undefined,
    });
    if (offered.length === 0) return { headers: outgoing.headers };
    const headers = outgoing.headers
      .filter((_, index) => !COMPRESSION.test(nameAt(outgoing.headers, index)))
      .map((text, index) => (index % 2 === 1 ? used.reduce(withValue, text) : text));
    return { headers: [...headers, "Accept-Encoding", "identity"], masking: this.masking };
  }

  /** `text` is what the job sends to this host. */
  noticePlaceholders(claim: Claim, target: Target, text: string): void {
    for (const secret of this.secrets) {
      if (this.rulesFor(secret, target).length > 0 || !holdsPlaceholder(text, secret)) continue;
      const place = hostAndPort(target.host, target.port);
      this.report(
        claim,
        target,
        `The job sent the placeholder for ${secret.env} to ${place}, which is not one of its hosts. The real value was not sent.`,
      );
    }
  }

  /** For a client that began TLS and hung up with no request. A spare connection of a busy client is not reported. */
  noteDistrust({ pid, program }: Claim, { host, port }: Target): void {
    if (this.heardFrom.has(`${pid} ${host}`)) return;
    this.heardFrom.add(`${pid} ${host}`);
    const message = `${program} hung up on the certificate for ${host}. The policy has a credential or a request rule for that host, so the certificate is the run's own. A client that pins its certificate, has authorities of its own or needs HTTP/2 cannot be used there.`;
    this.recorder.note({
      kind: "other",
      target: hostAndPort(host, port),
      pid,
      detail: { op: CERTIFICATE_REFUSED, program, message },
    });
  }

  private rulesFor(secret: Secret, { host, port }: Target): HostRule[] {
    return this.hosts.get(secret)?.filter((rule) => coversHost(rule, host, port)) ?? [];
  }

  /** Nothing proves who a plain server is, so it must be on this machine, where the name and the port say. */
  private async isSafeInPlain(secret: Secret, outgoing: Outgoing): Promise<boolean> {
    const { host, port, address } = outgoing;
    if (!address || !isLoopback(address)) return false;
    const isNamedPort = this.rulesFor(secret, outgoing).some((rule) => (rule.port ?? 80) === port);
    return isNamedPort && (fixedAddresses(host) ?? (await lookUpBriefly(host))).includes(address);
  }

  /** The name whose rules apply. Asking for a host by its address does not get round them. */
  private async governedName({ host, port }: Target): Promise<string | undefined> {
    const { requests } = this.recorder.evaluator;
    if (requests.governs(host, port)) return host;
    const addresses = fixedAddresses(host);
    if (!addresses) return undefined;
    const names = requests.hosts.filter((name) => requests.governs(name, port));
    const found = await Promise.all(names.map((name) => fixedAddresses(name) ?? lookUpBriefly(name)));
    return names.find((_, index) => found[index]?.some((address) => addresses.includes(address)));
  }

  private enforce(
    { pid, program }: Claim,
    { host, port }: Target,
    decision: Decision,
    more: EventDetail,
  ): void {
    const target = hostAndPort(host, port);
    const detail = { protocol: "tcp", op: "connect", host, program, ...more };
    if (this.recorder.record({ kind: "net_connect", target, pid, detail }, decision)) return;
    const what = more.url_path ? `${more.method} ${target}${more.url_path}` : target;
    throw new Refusal("denied", `${what} is denied by ${decision.rule}. ${more.message ?? ""}`.trimEnd());
  }

  private report({ pid, program }: Claim, { host, port }: Target, message: string): void {
    const rawEvent = {
      kind: "finding",
      target: hostAndPort(host, port),
      pid,
      detail: { program, message },
    } as const;
    this.recorder.record(rawEvent, deny("medium", "credentials"), "flag");
  }
}
