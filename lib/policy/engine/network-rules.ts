import type { Severity } from "@/lib/events/types";
import { AddressSet, isInternal, isLoopback, isWildcard } from "../addresses";
import {
  allow,
  deny,
  type ConnectAttempt,
  type ListenAttempt,
  type LookupAttempt,
  type NetworkAttempt,
  type UnixConnectAttempt,
  type Decision,
} from "../attempt";
import { realPathsOf, type RunContext } from "../context";
import { EXCEPTION_RULE } from "../exception";
import { plainHttpPorts } from "../host-rules";
import { DomainMap, normalHost } from "../hosts";
import { DENIAL_SEVERITIES, noteSeverity, type Policy } from "../resolve";
import { APPROVAL_RULE, askKindOf, DEFERRED_RULE } from "./approval-rules";
import type { ExceptionRules } from "./exception-rules";
import { RequestRules, REQUESTS_RULE } from "./request-rules";

export const OWN_NAME_RULE = "own_name";

export const WEB_PORTS = [80, 443];

/** libc and common libraries knock on these by themselves and carry on without an answer. */
export const PROBED_SOCKETS =
  /^\/(run\/(nscd|systemd\/(userdb|resolve|journal)|avahi-daemon)\/|dev\/log$|var\/lib\/sss\/)/;

function domainMap(reach: "name" | "name and subdomains", domains: string[]): DomainMap<string> {
  const map = new DomainMap<string>(reach);
  for (const domain of domains) map.set(domain, domain);
  return map;
}

export class NetworkRules {
  readonly requests: RequestRules;
  private readonly mode: Policy["network"]["mode"];
  private readonly allowedDomains: DomainMap<string>;
  private readonly blockedDomains: DomainMap<string>;
  private readonly ratings = new DomainMap<Pick<Decision, "severity" | "ratedBy">>("name and subdomains");
  private readonly allowedAddresses: AddressSet;
  private readonly blockedAddresses: AddressSet;
  private readonly allowedListeners: AddressSet;
  private readonly allowedPorts: Set<number>;
  private readonly allowedSockets: Set<string>;
  private readonly routine: Severity;

  constructor(
    private readonly policy: Policy,
    private readonly context: RunContext,
    private readonly exceptions: ExceptionRules,
  ) {
    const { network } = policy;
    this.mode = network.mode;
    this.requests = new RequestRules(network.requests);
    this.allowedDomains = domainMap("name", network.allowed_domains);
    this.blockedDomains = domainMap("name and subdomains", network.blocked_domains);
    this.allowedAddresses = new AddressSet(network.allowed_addresses);
    this.blockedAddresses = new AddressSet(network.blocked_addresses);
    this.allowedListeners = new AddressSet(network.allowed_listeners);
    this.allowedPorts = new Set(allowedPorts({ network }));
    this.allowedSockets = new Set(
      network.allowed_unix_sockets.flatMap((path) =>
        path.startsWith("@") ? path : realPathsOf(path, context),
      ),
    );
    this.routine = noteSeverity(policy);
    for (const severity of DENIAL_SEVERITIES) {
      for (const domain of policy.severity_rules[severity].domains) {
        this.ratings.set(domain, { severity, ratedBy: domain });
      }
    }
  }

  judge(attempt: NetworkAttempt): Decision {
    if (attempt.kind === "dns_query") {
      const decision = this.judgeLookup(attempt);
      return attempt.isDeferrable && askKindOf(this.policy, attempt, decision)
        ? allow(DEFERRED_RULE)
        : decision;
    }
    if (attempt.kind === "net_listen") return this.judgeListen(attempt);
    return attempt.protocol === "unix" ? this.judgeUnix(attempt) : this.judgeConnect(attempt);
  }

  /** Softer on the lookups that libc makes by itself. */
  private judgeLookup({ host, ownName, reverse, searchStem }: LookupAttempt): Decision {
    const decision = this.judgeName(host);
    const isListed = decision.allowed && decision.rule !== "network.mode";
    if (ownName && !isListed) return allow(OWN_NAME_RULE);
    if (reverse) return deny(this.routine, "reverse_lookup");
    if (searchStem === undefined || isListed) return decision;
    // A blocked name must not get out with a suffix on it.
    return decision.allowed && this.judgeName(searchStem).allowed
      ? decision
      : deny(this.routine, "search_suffix");
  }

  private judgeName(text: string, port?: number): Decision {
    const host = normalHost(text);
    if (!host) return deny("medium", "network.invalid_name");
    const decision = this.judgeByLists(host, port);
    return decision.allowed ? decision : (this.exceptionFor(host, port) ?? decision);
  }

  private exceptionFor(host: string, port: number | undefined): Decision | undefined {
    if (port === undefined) return this.exceptions.named("lookup", host);
    const isUsualPort = this.mode === "blocklist" || this.allowedPorts.has(port);
    const onUsualPort = isUsualPort ? this.exceptions.named("host", host) : undefined;
    return onUsualPort ?? this.exceptions.named("host", `${host}:${port}`);
  }

  private judgeByLists(host: string, port?: number): Decision {
    const refuse = (rule: string, entry?: string): Decision => ({
      ...deny("medium", rule, entry),
      ...this.ratings.get(host),
    });

    if (this.mode === "open") return allow("network.mode", this.mode);
    const blocked = this.blockedDomains.get(host);
    if (blocked) return refuse("network.blocked_domains", blocked);
    if (this.mode === "closed") return refuse("network.mode", this.mode);
    if (this.mode === "blocklist") return allow("network.mode", this.mode);
    const allowed = this.allowedDomains.get(host);
    if (!allowed) return refuse("network.allowed_domains");
    if (port !== undefined && !this.allowedPorts.has(port)) return refuse("network.allowed_ports");
    return allow("network.allowed_domains", allowed);
  }

  private judgeConnect(attempt: ConnectAttempt): Decision {
    const { host, address, port, listener, request } = attempt;
    if (request) return this.requests.judge(host ?? address ?? "", port, request);
    if (listener !== "job" && this.isConsole(attempt)) {
      return { ...deny("medium", "collector.console"), guard: true };
    }
    const orApproved = (decision: Decision, isApproved?: boolean): Decision =>
      isApproved && askKindOf(this.policy, attempt, decision) ? allow(APPROVAL_RULE) : decision;
    const byName =
      host === undefined ? undefined : orApproved(this.judgeName(host, port), attempt.isApproved);
    if (byName && (!byName.allowed || address === undefined)) return byName;
    if (address === undefined) return deny("medium", "network.invalid_name");
    if (listener === "job") return allow("own_listener");
    // The proxy cannot see the requests in QUIC. Clients fall back to TCP.
    if (attempt.protocol === "udp" && this.requests.governs(host ?? address, port))
      return deny(this.routine, REQUESTS_RULE);
    const decision = orApproved(this.judgeAddress(attempt, address, byName), attempt.isAddressApproved);
    return decision.allowed ? decision : (this.exceptions.endpoint("address", address, port) ?? decision);
  }

  /** `byName` is the decision that allowed the name, when there is one. */
  private judgeAddress(
    { protocol, port, listener }: ConnectAttempt,
    address: string,
    byName?: Decision,
  ): Decision {
    // If nothing listens on the port, no data could have left. Jobs often poll like this while their own server starts.
    const severity = listener === "none" ? this.routine : "medium";
    const isClosed = this.mode === "closed";
    if (isClosed && byName?.rule !== EXCEPTION_RULE) return deny(severity, "network.mode", this.mode);
    const blocked = this.mode === "open" ? undefined : this.blockedAddresses.find(address, port);
    if (blocked) return deny(severity, "network.blocked_addresses", blocked);
    const listed = isClosed ? undefined : this.allowedAddresses.find(address, port);
    if (listed) return byName ?? allow("network.allowed_addresses", listed);
    if (!isInternal(address) && !this.context.localAddresses.includes(address)) {
      if (this.mode === "open" || this.mode === "blocklist")
        return byName ?? allow("network.mode", this.mode);
      // Other names share the address, and only over TCP can the one asked for be checked. QUIC falls back.
      if (byName) return protocol === "tcp" ? byName : deny(this.routine, "network.allowed_addresses");
    }
    return deny(severity, "network.allowed_addresses");
  }

  private isConsole({ host, address, port }: ConnectAttempt): boolean {
    const { console: own, localAddresses } = this.context;
    if (own?.port !== port) return false;
    if (own.host === address || (host !== undefined && own.host === normalHost(host))) return true;
    const isHere = (text: string): boolean =>
      /^(localhost|127\.[\d.]+|::1)$/.test(text) || isWildcard(text) || localAddresses.includes(text);
    return address !== undefined && isHere(own.host) && isHere(address);
  }

  private judgeUnix({ path, listener }: UnixConnectAttempt): Decision {
    if (listener === "job") return allow("own_listener");
    if (this.context.hidden.some((folder) => path.startsWith(`${folder}/`))) {
      return { ...deny("critical", "collector.secrets"), guard: true };
    }
    if (this.allowedSockets.has(path)) return allow("network.allowed_unix_sockets", path);
    const excepted = this.exceptions.named("unix_socket", path);
    if (excepted) return excepted;
    const isProbe = listener === "none" || PROBED_SOCKETS.test(path);
    return deny(isProbe ? this.routine : "medium", "network.allowed_unix_sockets");
  }

  /** A wildcard listener that is not listed is allowed as `loopback_only`, and must be kept to loopback. */
  private judgeListen({ address, port }: ListenAttempt): Decision {
    // The proxy would hand the key to the job's own server.
    if (this.policy.credentials.some((each) => plainHttpPorts(each).includes(port)))
      return deny("medium", "credentials.port");
    if (isLoopback(address)) return allow("loopback");
    const listed = this.mode === "closed" ? undefined : this.allowedListeners.find(address, port);
    if (listed) return allow("network.allowed_listeners", listed);
    const excepted = this.exceptions.endpoint("listener", address, port);
    if (excepted) return excepted;
    return isWildcard(address) ? allow("loopback_only") : deny("medium", "network.allowed_listeners");
  }
}

export function allowedPorts({ network }: Pick<Policy, "network">): number[] {
  return network.allowed_ports.length > 0 ? network.allowed_ports : WEB_PORTS;
}
