import { lastComponent } from "@/lib/text/path-map";
import { isInternal } from "../addresses";
import type { ConnectAttempt, NetworkAttempt } from "../attempt";
import { isMetadataAddress, wayOutThroughSocket } from "../breadth";
import type { PolicyDocument } from "../document";
import { isSpellable, looksTemporary, portablePath } from "../exceptions/generated-names";
import { hostAndPort, normalHost } from "../hosts";
import { normalAddressRule, normalDomain, normalSocketPath } from "../parse/values";
import type { OmissionReason } from "./omissions";
import { isRoutine, type ObservedRun } from "./run";

const MAX_ENTRIES = 200;

/** One of the network's lists. A name is never widened to a wildcard, which would let data out through DNS. */
class Entries {
  private readonly granted = new Set<string>();
  private readonly refused = new Set<string>();

  constructor(private readonly normalise: (text: string) => string) {}

  grant(entry: string): OmissionReason | undefined {
    if (!isSpellable(entry, this.normalise)) return "unnameable";
    // Once refusals no longer fit, a new entry could be one of them.
    if (!this.granted.has(entry) && Math.max(this.granted.size, this.refused.size) >= MAX_ENTRIES)
      return "too_many";
    if (!this.refused.has(entry)) this.granted.add(entry);
    return undefined;
  }

  refuse(entry: string): void {
    this.granted.delete(entry);
    if (this.refused.size < MAX_ENTRIES) this.refused.add(entry);
  }

  list(): string[] {
    return [...this.granted].sort();
  }
}

export class NetworkLearner {
  private readonly domains = new Entries(normalDomain);
  private readonly addresses = new Entries(normalAddressRule);
  private readonly sockets = new Entries(normalSocketPath);
  private readonly listeners = new Entries(normalAddressRule);
  private readonly ports = new Set<number>();

  /** `rule` decided it when it was observed. */
  learn(attempt: NetworkAttempt, run: ObservedRun, rule?: string | null): OmissionReason | undefined {
    const decision = run.baseline.judge(attempt);
    if (attempt.kind === "net_listen") {
      const { address, port } = attempt;
      if (decision.allowed && rule !== "network.allowed_listeners") return undefined;
      return this.listeners.grant(port === 0 ? address : hostAndPort(address, port));
    }
    if (decision.allowed || isRoutine(decision)) return undefined;
    if (attempt.kind === "dns_query") return this.domains.grant(normalHost(attempt.host) ?? "");
    if (attempt.protocol !== "unix") return this.learnConnection(attempt, run);
    if (wayOutThroughSocket(attempt.path)) return "too_broad";
    if (looksTemporary(lastComponent(attempt.path))) return "unnameable";
    return this.sockets.grant(portablePath(attempt.path, run.context));
  }

  /** What one run was refused is not granted for another's sake. */
  refuse(attempt: NetworkAttempt, { context }: ObservedRun): void {
    if ("path" in attempt) this.sockets.refuse(portablePath(attempt.path, context));
    else if ("host" in attempt && attempt.host) this.domains.refuse(normalHost(attempt.host) ?? "");
    else if ("address" in attempt && attempt.address) {
      const entries = attempt.kind === "net_listen" ? this.listeners : this.addresses;
      entries.refuse(hostAndPort(attempt.address, attempt.port));
    }
  }

  result(): NonNullable<PolicyDocument["network"]> {
    const domains = this.domains.list();
    return {
      allowed_domains: domains,
      allowed_ports: domains.length > 0 ? [...this.ports].sort((a, b) => a - b) : [],
      allowed_addresses: this.addresses.list(),
      allowed_unix_sockets: this.sockets.list(),
      allowed_listeners: this.listeners.list(),
    };
  }

  private learnConnection(attempt: ConnectAttempt, { context }: ObservedRun): OmissionReason | undefined {
    const { host, address, port, protocol, listener } = attempt;
    if (address !== undefined && isMetadataAddress(address)) return "too_broad";
    if (port === 0) return undefined;
    if (host !== undefined) {
      const omitted = this.domains.grant(normalHost(host) ?? "");
      if (omitted) return omitted;
      if (!this.ports.has(port) && this.ports.size >= MAX_ENTRIES) return "too_many";
      this.ports.add(port);
    }
    if (address === undefined || listener === "job" || listener === "none") return undefined;
    const isPublic = !isInternal(address) && !context.localAddresses.includes(address);
    // A public name's addresses change, and QUIC falls back to TCP.
    if (host !== undefined && isPublic && (protocol === "tcp" || port === 443)) return undefined;
    return this.addresses.grant(hostAndPort(address, port));
  }
}
