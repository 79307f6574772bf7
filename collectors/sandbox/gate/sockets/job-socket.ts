import { cString } from "@/collectors/linux/byte-strings";
import {
  AF_INET,
  AF_INET6,
  AF_NETLINK,
  AF_UNIX,
  AF_UNSPEC,
  ERRNO,
  SOCK_SEQPACKET,
  SOCK_STREAM,
} from "@/collectors/linux/constants";
import { readLink } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { readSockets, readUnixSockets } from "@/collectors/linux/proc/sockets";
import { borrowDescriptor, Socket } from "@/collectors/linux/socket";
import type { Call } from "../call";
import { fail, type Reply } from "../reply";

/** The socket that a stopped call is about. */
export interface JobSocket {
  family: number;
  /** Each message on it can name an address of its own. */
  isDatagram: boolean;
  /**
   * The gate's copy of it. A call made on this, with the gate's copy of the address, is out of the job's
   * reach. Absent in a dry run, and where the kernel will not lend it.
   */
  borrowed?: Socket;
  /** Runs once the gate is done with the call, last in first out, so the socket is still open. */
  defer(release: () => void): void;
}

const PROTOCOL_NAME = cString("system.sockprotoname");

type SocketKind = Pick<JobSocket, "family" | "isDatagram">;

/** gVisor does not name a socket's protocol, but its tables list every socket, bound or not. */
function describeFromTables(link: string): SocketKind | number {
  const inode = Number(/^socket:\[(\d+)\]$/.exec(String(readLink(link)))?.[1]);
  if (Number.isNaN(inode)) return -ERRNO.ENOTSOCK;
  for (const protocol of ["tcp", "udp"] as const) {
    const address = readSockets(protocol).find((socket) => socket.inode === inode)?.local.address;
    if (address)
      return { family: address.includes(":") ? AF_INET6 : AF_INET, isDatagram: protocol === "udp" };
  }
  const unix = readUnixSockets().find((socket) => socket.inode === inode);
  // What is in no table is judged by each address that it names.
  return { family: unix ? AF_UNIX : AF_UNSPEC, isDatagram: unix?.type !== "stream" };
}

function describeFromOutside(call: Call, descriptor: number): SocketKind | number {
  const name = Buffer.alloc(32);
  const link = `/proc/${call.thread.tid}/fd/${descriptor}`;
  const length = syscall("getxattr", cString(link), PROTOCOL_NAME, name, name.length);
  if (length === -ERRNO.EOPNOTSUPP) return describeFromTables(link);
  if (length === -ERRNO.ENOENT) return -ERRNO.EBADF;
  if (length < 0) return length === -ERRNO.EACCES ? length : -ERRNO.ENOTSOCK;
  const protocol = name.toString("latin1", 0, length - 1);
  if (protocol.startsWith("UNIX")) return { family: AF_UNIX, isDatagram: protocol !== "UNIX-STREAM" };
  if (protocol === "NETLINK") return { family: AF_NETLINK, isDatagram: true };
  return {
    family: protocol.endsWith("v6") ? AF_INET6 : AF_INET,
    isDatagram: !protocol.includes("TCP"),
  };
}

function open(call: Call, defer: JobSocket["defer"]): JobSocket | number {
  const { gate, thread, process } = call;
  if (!gate.confinement.borrowsSockets || !gate.recorder.enforcing) {
    const described = describeFromOutside(call, thread.int(0));
    return typeof described === "number" ? described : { ...described, defer };
  }
  const descriptor = borrowDescriptor(thread.tid, process.pid, thread.int(0));
  if (descriptor < 0) return descriptor;
  const borrowed = new Socket(descriptor);
  defer(() => borrowed.close());
  const { family, type } = borrowed;
  if (family < 0) return family;
  return {
    family,
    isDatagram: type !== SOCK_STREAM && type !== SOCK_SEQPACKET,
    borrowed,
    defer,
  };
}

/** Handles a call whose first argument is a socket. */
export function withSocket(handle: (call: Call, socket: JobSocket) => Reply): (call: Call) => Reply {
  return (call) => {
    const deferred: (() => void)[] = [];
    const release = (): void =>
      deferred
        .splice(0)
        .reverse()
        .forEach((each) => each());
    let reply: Reply | undefined;
    try {
      const socket = open(call, (each) => deferred.push(each));
      if (typeof socket !== "number") reply = handle(call, socket);
      else if (socket === -ERRNO.EBADF || socket === -ERRNO.ENOTSOCK) reply = fail(-socket);
      else reply = call.unreadable(socket);
      return reply.action === "wait" ? { ...reply, release } : reply;
    } finally {
      if (reply?.action !== "wait") release();
    }
  };
}
