import { ERRNO } from "@/collectors/linux/constants";
import { readLink } from "@/collectors/linux/files";
import { readSockets } from "@/collectors/linux/proc/sockets";
import { internetAddress, parseSocketAddress, type Endpoint } from "@/collectors/linux/socket-address";
import type { Claim } from "@/collectors/sandbox/network/claims";
import { isLoopback, isStandIn, isWildcard } from "@/lib/policy/addresses";
import type { ConnectAttempt, Decision } from "@/lib/policy/attempt";
import { EXCEPTION_RULE } from "@/lib/policy/exception";
import { needsInterception } from "@/lib/policy/host-rules";
import { hostAndPort } from "@/lib/policy/hosts";
import type { Call } from "../call";
import type { Destination } from "./destination";
import { tapLookups } from "./dns-tap";
import type { JobSocket } from "./job-socket";

const DNS_PORT = 53;
const LOOPBACK = "127.0.0.1";

interface Judged {
  attempt: ConnectAttempt;
  decision: Decision;
}

function sourcePort(socket: JobSocket, link: string): number | undefined {
  if (socket.borrowed) {
    const local = parseSocketAddress(socket.borrowed.localAddress);
    return local.family === "internet" ? local.port : undefined;
  }
  const held = readLink(link);
  return readSockets(socket.isDatagram ? "udp" : "tcp").find(({ inode }) => held === `socket:[${inode}]`)
    ?.local.port;
}

/** Sends the socket to the run's proxy or resolver, which serve only the source ports that the gate vouches for. */
function divert(
  call: Call,
  socket: JobSocket,
  port: number,
  claim: Pick<Claim, "service" | "destination">,
): Buffer {
  const { gate, process, thread } = call;
  const link = `/proc/${thread.tid}/fd/${thread.int(0)}`;
  const vouch = (): void => {
    const source = sourcePort(socket, link);
    const protocol = socket.isDatagram ? "udp" : "tcp";
    if (source)
      gate.outlet.claim({
        ...claim,
        protocol,
        sourcePort: source,
        pid: process.pid,
        program: process.program,
      });
  };
  if (socket.borrowed) socket.defer(vouch);
  else call.onReturn(vouch);
  return internetAddress(socket.family, { address: LOOPBACK, port });
}

/** A connection is judged by a name that stands for its address, where there is one, and else by the address. */
function judgeByNames({ gate }: Call, plain: ConnectAttempt, address: string): Judged & { hosts: string[] } {
  const byAddress = { attempt: plain, decision: gate.evaluator.judge(plain) };
  if (plain.listener === "job") return { ...byAddress, hosts: [] };
  gate.outlet.catchUp();
  const { lookedUp, listed } = gate.names.of(address);
  const byName = [...lookedUp, ...listed].map((host): Judged => {
    const attempt: ConnectAttempt = { ...plain, host, address: isStandIn(address) ? undefined : address };
    return { attempt, decision: gate.evaluator.judge(attempt) };
  });
  const allowed = byName.filter(({ decision, attempt }) => decision.allowed && attempt.host !== "localhost");
  const hosts = allowed.flatMap(({ attempt }) => attempt.host ?? []);
  const isBlocked = byName.every(({ decision }) => decision.rule === "network.blocked_domains");
  const isNamed = isBlocked || (lookedUp.length > 0 && !byAddress.decision.allowed);
  return { ...(allowed[0] ?? (isNamed ? byName[0] : undefined) ?? byAddress), hosts };
}

export function judgeInternet(
  call: Call,
  socket: JobSocket,
  bytes: Buffer,
  to: Endpoint,
  op: string,
): Destination {
  const { gate } = call;
  const { services } = gate;
  const protocol = socket.isDatagram ? "udp" : "tcp";
  const { port } = to;
  // The kernel reads "any address" as "this machine".
  const loopback = to.address.includes(":") ? "::1" : LOOPBACK;
  // The job's wildcard listeners are kept to loopback, so that is the way to them from any address of this machine.
  const isOwn = (at: string): boolean => gate.listeners.at(protocol, { address: at, port }) === "job";
  const goesRound =
    gate.recorder.enforcing && !isLoopback(to.address) && isOwn(to.address) && isOwn(loopback);
  const address = isWildcard(to.address) || goesRound ? loopback : to.address;
  if (protocol === "tcp" && address === LOOPBACK && port === services?.proxy) {
    return divert(call, socket, port, { service: "proxy" });
  }
  // Resolvers connect to port 0 to learn a route, and do without. A connected socket would really send there.
  const isRouteProbe = protocol === "udp" && port === 0;
  const listener = isRouteProbe ? "none" : gate.listeners.at(protocol, { address, port });

  if (port === DNS_PORT && listener !== "job") {
    if (protocol === "udp") tapLookups(call, bytes);
    const resolver = protocol === "udp" ? services?.resolverUdp : services?.resolverTcp;
    if (resolver) return divert(call, socket, resolver, { service: "resolver" });
    // In a dry run, the tap records what is looked up.
    if (protocol === "udp" && !gate.recorder.enforcing) return bytes;
  }

  const plain: ConnectAttempt = { kind: "net_connect", protocol, address, port, listener };
  const { attempt, decision, hosts } = isRouteProbe
    ? { attempt: plain, decision: gate.evaluator.judge(plain), hosts: [] }
    : judgeByNames(call, plain, address);
  // Many names share an address, so the proxy checks which is asked for. A listed address needs no check.
  const byAddress = gate.evaluator.judge(plain);
  const isListed =
    byAddress.allowed && ["network.allowed_addresses", EXCEPTION_RULE].includes(byAddress.rule);
  const toProxy = (more: Partial<Claim["destination"]>): Buffer | undefined =>
    services && protocol === "tcp"
      ? divert(call, socket, services.proxy, {
          service: "proxy",
          destination: { hosts, address, port, ...more },
        })
      : undefined;
  const named = { hosts: attempt.host === undefined ? [] : [attempt.host] };
  const target = hostAndPort(attempt.host ?? address, port);
  // Any address could be that of a host with a credential or with rules for requests.
  const mustBeSeen = decision.allowed && listener !== "job" && needsInterception(gate.evaluator.policy);
  let diverted: Buffer | undefined;
  if (hosts.length > 0 && (isStandIn(address) || !isListed))
    diverted = toProxy({ fallbacks: gate.names.addressesOf(hosts[0] ?? "") });
  else if (mustBeSeen && listener !== "none") diverted = toProxy({ isListed: true });
  else if (gate.approvals?.allows(call, attempt, decision, target, { address: attempt.address }))
    diverted = toProxy({ ...named, isApproved: true, isListed: attempt.host === undefined });
  // In a container the gate has no line to a reviewer, and the proxy asks in its place.
  else if (gate.confinement.ownNetwork && gate.evaluator.askKind(attempt, decision))
    diverted = toProxy(named);
  if (diverted) return diverted;

  if (services && gate.confinement.ownNetwork && protocol === "tcp" && listener !== "job") {
    // In a dry run, a job that polls for its own server must not be sent to the host's.
    const passes =
      decision.allowed ||
      (gate.recorder.lets(decision) && (listener !== "none" || attempt.host !== undefined));
    if (passes)
      return divert(call, socket, services.proxy, {
        service: "proxy",
        destination: { ...named, address, port },
      });
  }

  const detail = { op, protocol, listener, host: attempt.host, address: attempt.address };
  if (!call.record(attempt, decision, target, detail)) {
    // A job that polls for a server it has just started expects the usual answer.
    return isRouteProbe
      ? -ERRNO.ENETUNREACH
      : listener === "none" && !isStandIn(address)
        ? -ERRNO.ECONNREFUSED
        : -ERRNO.EACCES;
  }
  // A server that started just now would be reached unseen.
  if (mustBeSeen && services && protocol === "tcp") return -ERRNO.ECONNREFUSED;
  if (isRouteProbe || (isStandIn(address) && hosts.length > 0))
    return gate.recorder.enforcing ? -ERRNO.ENETUNREACH : bytes;
  return address === to.address ? bytes : internetAddress(socket.family, { address, port });
}
