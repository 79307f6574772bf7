import type { Socket } from "node:net";
import type { SecureContext } from "node:tls";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { isAtLeast } from "@/lib/events/types";
import { dial, dialUpstream, requestTunnel, secure } from "@/lib/node/net/dial";
import { lookUp, lookUpBriefly } from "@/lib/node/net/lookups";
import { fixedAddresses, type Target } from "@/lib/node/net/targets";
import type { Upstream, Upstreams } from "@/lib/node/net/upstream";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import { isStandIn, normalAddress } from "@/lib/policy/addresses";
import { isAllowing } from "@/lib/policy/approval";
import { deny, type ConnectAttempt, type Decision } from "@/lib/policy/attempt";
import { hostAndPort } from "@/lib/policy/hosts";
import type { Claim } from "../claims";
import { readHostsFile } from "../hosts-file";
import { Refusal } from "../refusal";
import type { NetworkHooks } from "../service";
import { ConnectionRecord } from "./connection-record";
import type { SniffedHost } from "./sniff-host";

const CONNECT_TIMEOUT_MS = 60_000;

export interface Request extends Target {
  via: "http" | "connect" | "socks5" | "redirect";
  method?: string;
  /** `request`: one plain HTTP request, which an upstream proxy takes as it is. `tls`: the proxy starts TLS. */
  carries: "bytes" | "request" | "tls";
}

export interface Link {
  socket: Socket;
  /** Set when the socket ends at an upstream proxy that expects a request with a whole URL. */
  forwarder?: Upstream;
}

/** One attempt to get through the proxy: it is judged, dialled and recorded here. */
export class ProxyConnection {
  /** Whether both sides have ended, so that the server's will close once the last bytes are written. */
  isDraining = (): boolean => false;
  private readonly record: ConnectionRecord;
  private readonly ending = new AbortController();
  /** The names that the client may ask the server for. */
  private hosts: string[];
  private isEnded = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly recorder: EventRecorder;
  /** What a reviewer has allowed for this connection. */
  private readonly approved: { name: boolean; address?: string };

  constructor(
    private readonly hooks: NetworkHooks,
    private readonly upstreams: Upstreams,
    private readonly claim: Claim,
    private readonly request: Request,
    private readonly onEnd: () => void,
  ) {
    const { via, method, host, port } = request;
    const recorder = (this.recorder = hooks.recorder);
    const { isApproved = false, address } = claim.destination ?? {};
    this.approved = { name: isApproved, address: isApproved ? address : undefined };
    const detail = { protocol: "tcp", op: "connect", via, method, host, program: claim.program };
    const target = hostAndPort(host, port);
    this.record = new ConnectionRecord(recorder, { kind: "net_connect", target, pid: claim.pid, detail });
    this.hosts = [host];
  }

  /** Rejects with a Refusal. A host name that is already known is checked before anything is looked up. */
  async open(sniffed?: SniffedHost): Promise<Link> {
    try {
      await this.admitName();
      if (sniffed) this.check(sniffed);
      const link = await this.connect();
      this.ending.signal.throwIfAborted();
      this.record.measure(link.socket);
      return link;
    } catch (error) {
      const refusal = error instanceof Refusal ? error : this.failure(error);
      this.end();
      throw refusal;
    } finally {
      clearTimeout(this.timer);
    }
  }

  /** Throws a Refusal if the client asks the server for a name other than the one that was judged. */
  check({ protocol, names }: SniffedHost): void {
    this.ending.signal.throwIfAborted();
    if (this.claim.destination?.isListed) return;
    const rule = protocol === "tls" ? "network.tls_server_name" : "network.http_host";
    if (!names) return this.refuse(deny("medium", rule), this.request.host, "The name could not be read.");
    const rate = (host: string): Decision => this.recorder.evaluator.judge({ kind: "dns_query", host });
    // An address was allowed for itself, with no name to differ from.
    const isByAddress = fixedAddresses(this.request.host) !== undefined;
    for (const name of names) {
      if (this.hosts.includes(name)) this.nameAs(name);
      else if (!fixedAddresses(name) && !(isByAddress && rate(name).allowed)) {
        const { severity } = rate(name);
        const message = `It was asked for on a connection to ${this.record.rawEvent.target}.`;
        this.refuse(deny(isAtLeast(severity, "medium") ? severity : "medium", rule), name, message);
      }
    }
  }

  failure(error: unknown): Refusal {
    const reason = codeOf(error) ?? messageOf(error);
    this.record.rawEvent.detail.error = reason;
    const advice = /CERT|SIGNATURE/.test(reason)
      ? " The collector does not trust its certificate. For a private authority, set the collector's SSL_CERT_FILE."
      : "";
    return new Refusal("failed", `${this.record.rawEvent.target} could not be reached: ${reason}.${advice}`);
  }

  /** Closes the server's side and records the bytes. */
  end(): void {
    if (this.isEnded) return;
    this.isEnded = true;
    this.record.finish();
    this.ending.abort();
    this.onEnd();
  }

  /** Starts TLS on its socket. Rejects with a Refusal when the server cannot be verified. */
  secure(socket: Socket, host: string, trusted: SecureContext): Promise<Socket> {
    return secure(socket, host, this.ending.signal, trusted).catch((error: unknown) => {
      const refusal = this.failure(error);
      this.end();
      throw refusal;
    });
  }

  /** The address that was dialled. Undefined when an upstream proxy chose it. */
  get address(): string | undefined {
    const { address, upstream } = this.record.rawEvent.detail;
    return upstream ? undefined : (address as string | undefined);
  }

  private attemptOn(host: string, address?: string): ConnectAttempt {
    const { approved } = this;
    return {
      kind: "net_connect",
      protocol: "tcp",
      host: fixedAddresses(host) ? undefined : host,
      address,
      port: this.request.port,
      isApproved: approved.name,
      isAddressApproved: address !== undefined && address === approved.address,
    };
  }

  private judge(host: string, address?: string): Decision {
    return this.recorder.evaluator.judge(this.attemptOn(host, address));
  }

  /** Waits for a reviewer, if one may be asked. `shown` is the address that a yes also stands for. */
  private async seekApproval(attempt: ConnectAttempt, shown: string | undefined): Promise<void> {
    const { ask } = this.hooks;
    const { evaluator } = this.recorder;
    const asks = evaluator.askKind(attempt, evaluator.judge(attempt));
    if (!ask || !asks) return;
    const { target } = this.record.rawEvent;
    const { pid, program } = this.claim;
    const question = { asks, kind: attempt.kind, target, pid, detail: { address: shown, program } };
    if (isAllowing(await ask(question, this.ending.signal)))
      Object.assign(this.approved, { name: true, address: shown });
  }

  private async admitName(): Promise<void> {
    if (fixedAddresses(this.request.host)) return;
    if (this.hooks.ask) {
      // A denied name is never looked up, but /etc/hosts can say where it leads without asking anyone.
      const [listed] = [...readHostsFile()].find(([, names]) => names.includes(this.request.host)) ?? [];
      await this.seekApproval(this.attemptOn(this.request.host), listed);
    }
    const candidates = this.claim.destination?.hosts ?? this.hosts;
    this.hosts = candidates.filter((host) => this.recorder.lets(this.judge(host)));
    const [host = this.request.host] = this.hosts;
    this.nameAs(host);
    this.admit(this.judge(host));
  }

  private async connect(): Promise<Link> {
    const { port, carries } = this.request;
    const [host = this.request.host] = this.hosts;
    const { signal } = this.ending;
    const given = this.claim.destination?.address;
    const pinned = given === undefined || isStandIn(given) ? undefined : [given];
    const upstream = pinned ? undefined : this.upstreamFor({ host, port });
    const addresses = pinned
      ? [...new Set([...pinned, ...(this.claim.destination?.fallbacks ?? [])])]
      : (fixedAddresses(host) ?? (await (upstream ? lookUpBriefly : lookUp)(host)));
    signal.throwIfAborted();
    const [first] = addresses;
    if (first && !addresses.some((address) => this.judge(host, address).allowed))
      await this.seekApproval(this.attemptOn(host, first), first);
    const usable = this.admitAddresses(host, addresses, upstream ? "all" : "any");
    this.timer = setTimeout(() => this.ending.abort(), CONNECT_TIMEOUT_MS).unref();

    let socket: Socket;
    if (upstream) {
      this.record.rawEvent.detail.upstream = true;
      socket = await dialUpstream(upstream, signal);
      if (carries === "request" && upstream.protocol !== "socks5") return { socket, forwarder: upstream };
      await requestTunnel(socket, upstream, { host, port });
    } else {
      socket = await dial(usable, port, signal);
      const address = socket.remoteAddress && normalAddress(socket.remoteAddress);
      this.record.rawEvent.detail.address = address;
      if (address && !signal.aborted) this.record.hold(this.judge(host, address));
    }
    return { socket: carries === "tls" ? await secure(socket, host, signal) : socket };
  }

  private upstreamFor(target: Target): Upstream | undefined {
    const { carries, via } = this.request;
    if (carries === "request") return this.upstreams.for(target, "http");
    // A stand-in is of no use without a proxy, so either will do.
    const isPlain = target.port === 80 || via === "redirect" || (via === "http" && carries === "bytes");
    return this.upstreams.for(target, "https") ?? (isPlain ? this.upstreams.for(target, "http") : undefined);
  }

  /** An upstream proxy picks among the addresses itself, so then all of them must pass. */
  private admitAddresses(host: string, addresses: string[], needed: "all" | "any"): string[] {
    const usable = addresses.filter((address) => this.recorder.lets(this.judge(host, address)));
    const refused = addresses.find((address) => !usable.includes(address));
    const deciding = needed === "all" ? (refused ?? usable[0]) : (usable[0] ?? refused);
    if (deciding === undefined) return [];
    this.record.rawEvent.detail.address = deciding;
    this.admit(this.judge(host, deciding));
    return usable;
  }

  private admit(decision: Decision): void {
    if (this.recorder.lets(decision)) return this.record.hold(decision);
    this.record.deny(decision);
    throw new Refusal("denied", `${this.record.rawEvent.target} is denied by ${decision.rule}.`);
  }

  /** Returns only in a dry run. */
  private refuse(decision: Decision, name: string, message: string): void {
    const target = hostAndPort(name, this.request.port);
    if (this.record.deny(decision, target, { host: name, message })) return;
    throw new Refusal("denied", `${target} is denied by ${decision.rule}. ${message}`);
  }

  private nameAs(host: string): void {
    this.record.rawEvent.target = hostAndPort(host, this.request.port);
    this.record.rawEvent.detail.host = host;
  }
}
