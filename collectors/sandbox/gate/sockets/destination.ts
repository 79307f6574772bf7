import { AF_INET, AF_NETLINK, AF_UNIX, AF_UNSPEC, AT_FDCWD, ERRNO } from "@/collectors/linux/constants";
import { close, ownDescriptorPath, statusOf } from "@/collectors/linux/files";
import { parseSocketAddress, unixAddress } from "@/collectors/linux/socket-address";
import type { UnixConnectAttempt } from "@/lib/policy/attempt";
import { PROBED_SOCKETS } from "@/lib/policy/engine/network-rules";
import type { Call } from "../call";
import { pinJudged } from "../paths/pinned";
import { judgeInternet } from "./internet";
import type { JobSocket } from "./job-socket";

/** systemd, the message bus in front of it, and container engines. */
const LAUNCHING_DAEMON = /\/(systemd\/private|bus|system_bus_socket|(docker|podman|containerd)\.sock)$/;

/** The address to really use, or minus the errno to fail the call with. */
export type Destination = Buffer | number;

/** Judges and records where a `connect` or a datagram is going. */
export function judgeDestination(
  call: Call,
  socket: JobSocket,
  bytes: Buffer,
  op: "connect" | "send",
): Destination {
  // Only the kernel answers on the netlink protocols that a job may open.
  if (socket.family === AF_NETLINK) return bytes;
  const assumed = op === "send" && socket.family === AF_INET ? AF_INET : AF_UNSPEC;
  const address = parseSocketAddress(bytes, assumed);
  if (socket.family === AF_UNSPEC && bytes.length >= 2 && bytes.readUInt16LE() === AF_NETLINK) return bytes;
  if (address.family === "internet") return judgeInternet(call, socket, bytes, address, op);
  if (address.family === "unix" && socket.family === AF_UNIX) {
    if (!address.abstract) return judgeSocketFile(call, socket, bytes, address.path, op);
    const listener = call.gate.listeners.atAbstractName(address.path);
    return judgeUnix(call, address.path, listener, op) ?? bytes;
  }
  const dissolves = op === "connect" && bytes.length >= 2 && bytes.readUInt16LE() === AF_UNSPEC;
  return dissolves || !call.gate.recorder.enforcing ? bytes : -ERRNO.EAFNOSUPPORT;
}

function judgeSocketFile(
  call: Call,
  socket: JobSocket,
  bytes: Buffer,
  text: string,
  op: string,
): Destination {
  const { paths, listeners } = call.gate;
  const reached = paths.resolve(call.thread, AT_FDCWD, text, "follow");
  if (typeof reached === "number") return reached;
  const pinned = pinJudged(reached, call.gate.paths.hostPath(reached.path));
  if (pinned >= 0) socket.defer(() => close(pinned));
  const status = pinned < 0 ? pinned : statusOf(pinned);
  if (typeof status === "number" || status.type !== "socket") {
    // libc tries the sockets of daemons such as nscd. If there is none, record only a read of a missing file.
    if (status === -ERRNO.ENOENT && PROBED_SOCKETS.test(reached.path))
      call.gate.files.mayRead(call, reached, "read");
    else judgeUnix(call, reached.path, "none", op);
    return typeof status === "number" ? status : -ERRNO.ECONNREFUSED;
  }
  const listener = listeners.ownFiles.has(status.identity) ? "job" : "other";
  return (
    judgeUnix(call, reached.path, listener, op) ??
    (socket.borrowed ? unixAddress(ownDescriptorPath(pinned)) : bytes)
  );
}

/** Minus the errno when it is denied. */
function judgeUnix(
  call: Call,
  path: string,
  listener: UnixConnectAttempt["listener"],
  op: string,
): number | undefined {
  const attempt: UnixConnectAttempt = { kind: "net_connect", protocol: "unix", path, listener };
  if (!call.permits(attempt, `unix:${path}`, { op, protocol: "unix", listener })) {
    return listener === "none" ? -ERRNO.ECONNREFUSED : -ERRNO.EACCES;
  }
  if (listener === "other" && LAUNCHING_DAEMON.test(path)) {
    const message = `The job reached ${path}. Whatever it starts through that daemon runs unseen and unconfined.`;
    call.gate.recorder.degrade({ id: "launching_daemon", message });
  }
  return undefined;
}
