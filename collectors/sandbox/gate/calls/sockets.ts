import {
  AF_INET,
  AF_INET6,
  AF_NETLINK,
  AF_UNIX,
  AT_FDCWD,
  ERRNO,
  IPPROTO_TCP,
  IPPROTO_UDP,
  NETLINK_ROUTE,
  NETLINK_SOCK_DIAG,
  SOCK_DGRAM,
  SOCK_STREAM,
  SOCK_TYPE_MASK,
} from "@/collectors/linux/constants";
import { internetAddress, parseSocketAddress, type Endpoint } from "@/collectors/linux/socket-address";
import { isWildcard } from "@/lib/policy/addresses";
import { allow, type ListenAttempt } from "@/lib/policy/attempt";
import { hostAndPort } from "@/lib/policy/hosts";
import type { Call, Traps } from "../call";
import { proceedTo } from "../paths/arguments";
import { answer, fail, PROCEED, proceedThen, type Reply } from "../reply";
import { judgeDestination } from "../sockets/destination";
import { withSocket, type JobSocket } from "../sockets/job-socket";
import { readAddress, type Range } from "../sockets/messages";
import { proceedWithAddress } from "../sockets/rewrite";
import { untilDone } from "../sockets/waiting";
import { restartIfInterrupted } from "./gvisor";

const NETLINK_PROTOCOLS: number[] = [NETLINK_ROUTE, NETLINK_SOCK_DIAG];
const STILL_CONNECTING: number[] = [-ERRNO.EINPROGRESS, -ERRNO.EALREADY, -ERRNO.EAGAIN, -ERRNO.EINTR];

function isOrdinarySocket(family: number, type: number, protocol: number): boolean {
  if (family === AF_UNIX) return true;
  if (family === AF_NETLINK) return NETLINK_PROTOCOLS.includes(protocol);
  if (family !== AF_INET && family !== AF_INET6) return false;
  if (type === SOCK_STREAM) return protocol === 0 || protocol === IPPROTO_TCP;
  return type === SOCK_DGRAM && (protocol === 0 || protocol === IPPROTO_UDP);
}

function makeSocket(call: Call): Reply {
  const { thread } = call;
  const [family, type, protocol] = [thread.int(0), thread.int(1) & SOCK_TYPE_MASK, thread.int(2)];
  if (isOrdinarySocket(family, type, protocol)) return PROCEED;
  // Runtimes probe for multipath TCP and for audit or uevent netlink sockets, and carry on if refused.
  const isProbe = family === AF_NETLINK || (type === SOCK_STREAM && family <= AF_INET6);
  const detail = { family, type, protocol, message: "Only TCP, UDP and Unix sockets can be judged." };
  return call.forbid(isProbe ? "probe" : "forbidden", detail, isProbe ? ERRNO.EPROTONOSUPPORT : ERRNO.EACCES);
}

function addressArgument({ thread }: Call): Range {
  return { at: thread.pointer(1), length: thread.int(2) };
}

function connect(call: Call, socket: JobSocket): Reply {
  const range = addressArgument(call);
  const given = readAddress(call, range);
  if (!given) return call.unreadable(-ERRNO.EFAULT);
  // Connecting to no address ends listening too.
  if (parseSocketAddress(given).family === "none") shutDown(call);
  const destination = judgeDestination(call, socket, given, "connect");
  if (typeof destination === "number") return answer(destination);
  const { borrowed } = socket;
  if (call.gate.confinement.emulatedKernel) restartIfInterrupted(call);
  if (!borrowed) return proceedWithAddress(call, range, given, destination);
  if (!borrowed.isBlocking) return answer(borrowed.connectWithoutBlocking(destination));
  const step = (): number | undefined => {
    const result = borrowed.connectWithoutBlocking(destination);
    return STILL_CONNECTING.includes(result) ? undefined : result;
  };
  return untilDone(borrowed, step, -ERRNO.EINPROGRESS);
}

/** Judges a socket that is about to receive, and keeps it to loopback where the policy says so. */
function mayReceive(call: Call, socket: JobSocket, at: Endpoint): "anywhere" | "loopback" | false {
  const attempt: ListenAttempt = { kind: "net_listen", address: at.address, port: at.port };
  const decision = call.gate.evaluator.judge(attempt);
  const detail = { protocol: socket.isDatagram ? "udp" : "tcp" };
  if (!call.record(attempt, decision, hostAndPort(at.address, at.port), detail)) return false;
  if (decision.rule !== "loopback_only" || !call.gate.recorder.enforcing) return "anywhere";
  return !socket.borrowed || socket.borrowed.keepToLoopback() ? "loopback" : false;
}

function bindSocketFile(call: Call, text: string): Reply {
  const { gate, thread } = call;
  const reached = gate.paths.resolve(thread, AT_FDCWD, text, "entry");
  if (typeof reached === "number") return call.unreadable(reached);
  if (!gate.files.mayWrite(call, reached, "create")) return fail(ERRNO.EACCES);
  if (reached.status !== -ERRNO.ENOENT) return proceedTo(call, [reached]);
  const remember = gate.listeners.ownFiles.expect(thread.tid, reached, gate.paths.hostPath(reached.path));
  return proceedThen((result) => {
    remember(result);
    if (result === 0) noteUnixListener(call, reached.path);
  });
}

function noteUnixListener({ gate, process, name }: Call, path: string): void {
  const detail = { syscall: name, program: process.program, protocol: "unix" };
  gate.recorder.record(
    { kind: "net_listen", target: `unix:${path}`, pid: process.pid, detail },
    allow("own_listener"),
  );
}

function bind(call: Call, socket: JobSocket): Reply {
  const range = addressArgument(call);
  const given = readAddress(call, range);
  if (!given) return call.unreadable(-ERRNO.EFAULT);
  const address = parseSocketAddress(given, socket.family);
  if (address.family === "unix") {
    if (!address.abstract && address.path !== "") return bindSocketFile(call, address.path);
    if (address.abstract) noteUnixListener(call, address.path);
  }
  // Binding a borrowed TCP socket lets nothing in: it is judged when it listens. A client's port is 0.
  const isJudgedHere = socket.isDatagram || !socket.borrowed;
  if (address.family !== "internet" || !isJudgedHere || (socket.isDatagram && address.port === 0))
    return PROCEED;

  const reach = mayReceive(call, socket, address);
  if (!reach) return fail(ERRNO.EACCES);
  if (socket.borrowed) return answer(socket.borrowed.bind(given));
  if (reach === "anywhere" || !isWildcard(address.address)) return PROCEED;
  const loopback = { address: address.address === "::" ? "::1" : "127.0.0.1", port: address.port };
  return proceedWithAddress(call, range, given, internetAddress(socket.family, loopback));
}

function listen(call: Call, socket: JobSocket): Reply {
  const { borrowed } = socket;
  if (!borrowed) return PROCEED;
  let address = parseSocketAddress(borrowed.localAddress);
  // The port that the kernel would choose could be one that a key is sent to, so it is chosen before it is judged.
  if (
    address.family === "internet" &&
    address.port === 0 &&
    call.gate.evaluator.policy.credentials.length > 0
  ) {
    borrowed.bind(borrowed.localAddress);
    address = parseSocketAddress(borrowed.localAddress);
  }
  // Let the job call `listen` itself where that is safe: SO_PEERCRED tells clients which process called it.
  if (address.family !== "internet" && !call.process.sharesDescriptors) return PROCEED;
  if (address.family === "internet" && !mayReceive(call, socket, address)) return fail(ERRNO.EACCES);
  return answer(borrowed.listen(call.thread.int(1)));
}

function gainingListener(handle: typeof bind): typeof bind {
  return (call, socket) => {
    const { listeners } = call.gate;
    listeners.forget();
    call.onReturn(() => listeners.forget());
    return handle(call, socket);
  };
}

function shutDown({ gate, thread }: Call): Reply {
  gate.listeners.forgetSocket(`/proc/${thread.tid}/fd/${thread.int(0)}`);
  return PROCEED;
}

export const SOCKET_TRAPS: Traps = {
  shutdown: { handle: shutDown },
  socket: { handle: makeSocket, ungated: { errno: ERRNO.EACCES } },
  socketpair: { handle: makeSocket },
  connect: { handle: withSocket(connect), mayBlock: true, ungated: { errno: ERRNO.EACCES } },
  bind: { handle: withSocket(gainingListener(bind)) },
  listen: { handle: withSocket(gainingListener(listen)) },
};
