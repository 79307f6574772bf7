import {
  ERRNO,
  MSG_DONTWAIT,
  MSG_FASTOPEN,
  MSG_NOSIGNAL,
  MSG_ZEROCOPY,
  SIGNAL,
} from "@/collectors/linux/constants";
import { syscall, words } from "@/collectors/linux/libc";
import type { Socket } from "@/collectors/linux/socket";
import type { Call, Trap, Traps } from "../call";
import { answer, fail, PROCEED, proceedThen, type Reply } from "../reply";
import { judgeDestination, type Destination } from "../sockets/destination";
import { withSocket, type JobSocket } from "../sockets/job-socket";
import {
  BATCH_ENTRY,
  lengthOf,
  readAddress,
  readData,
  readMessage,
  translateControl,
  type Message,
} from "../sockets/messages";
import { proceedWithAddress } from "../sockets/rewrite";
import { untilDone } from "../sockets/waiting";

/** More than a socket's buffer takes at once, and than any datagram. */
const MAX_PIECE_BYTES = 1 << 20;
const MAX_BATCH = 1024;
const NO_CONTROL = Buffer.alloc(0);

/** Undefined for a message that goes where the socket is connected, which was judged then. */
function destinationOf(
  call: Call,
  socket: JobSocket,
  message: Message,
): { given: Buffer; to: Destination } | undefined {
  if (!socket.isDatagram || message.address.at === 0) return undefined;
  const given = readAddress(call, message.address);
  if (!given) return { given: NO_CONTROL, to: -ERRNO.EFAULT };
  return given.length === 0 ? undefined : { given, to: judgeDestination(call, socket, given, "send") };
}

function sendForJob(call: Call, socket: JobSocket, borrowed: Socket, message: Message, flags: number): Reply {
  const to = destinationOf(call, socket, message)?.to;
  if (typeof to === "number") return answer(to);
  const control = translateControl(call, socket, message.control);
  if (typeof control === "number") return answer(control);
  const total = lengthOf(message.data);
  if (socket.isDatagram && total > MAX_PIECE_BYTES) return fail(ERRNO.EMSGSIZE);
  const blocks = borrowed.isBlocking && !(flags & MSG_DONTWAIT);

  let sent = 0;
  const step = (): number | undefined => {
    const data = readData(call, message.data, sent, MAX_PIECE_BYTES);
    const ownFlags = flags | MSG_DONTWAIT | MSG_NOSIGNAL;
    const result = data
      ? borrowed.send(data, to, sent === 0 ? control : NO_CONTROL, ownFlags)
      : -ERRNO.EFAULT;
    if (result === -ERRNO.EAGAIN && blocks) return undefined;
    if (result === -ERRNO.EPIPE && sent === 0 && !socket.isDatagram && !(flags & MSG_NOSIGNAL)) {
      syscall("tgkill", call.process.pid, call.thread.tid, SIGNAL.SIGPIPE);
    }
    if (result < 0) return sent || result;
    sent += result;
    return blocks && sent < total ? undefined : sent;
  };
  return untilDone(borrowed, step, -ERRNO.EAGAIN, () => sent || undefined);
}

function send(call: Call, socket: JobSocket, message: Message | undefined, flags: number): Reply {
  if (!message) return call.unreadable(-ERRNO.EFAULT);
  // The gate sends from its own copy of the data, so the job would wait for a completion notice about its own buffer.
  if (socket.borrowed && flags & MSG_ZEROCOPY) return fail(ERRNO.ENOBUFS);
  if (socket.borrowed) return sendForJob(call, socket, socket.borrowed, message, flags);
  const destination = destinationOf(call, socket, message);
  if (!destination) return PROCEED;
  const { given, to } = destination;
  return typeof to === "number" ? answer(to) : proceedWithAddress(call, message.address, given, to);
}

function sendTo(call: Call, socket: JobSocket, flags: number): Reply {
  const { thread } = call;
  const data = [{ at: thread.pointer(1), length: thread.pointer(2) }];
  const address = { at: thread.pointer(4), length: thread.int(5) };
  return send(call, socket, { address, data, control: { at: 0, length: 0 } }, flags);
}

function sendOne(call: Call, socket: JobSocket, flags: number): Reply {
  return send(call, socket, readMessage(call, call.thread.pointer(1)), flags);
}

/** The call may send fewer than it was given, so only the first message is ever waited for. */
function sendBatch(call: Call, socket: JobSocket, flags: number): Reply {
  const { thread } = call;
  const [first, count] = [thread.pointer(1), Math.min(thread.int(2) >>> 0, MAX_BATCH)];
  const restorers: ((result: number) => void)[] = [];
  const restore = (result: number): void => restorers.toReversed().forEach((each) => each(result));
  for (let index = 0; index < count; index++) {
    const entry = first + index * BATCH_ENTRY.size;
    const reply = send(call, socket, readMessage(call, entry), index === 0 ? flags : flags | MSG_DONTWAIT);
    const counted = (result: number | undefined): number | undefined => {
      if (result === undefined || result < 0) return result;
      thread.writeBytes(entry + BATCH_ENTRY.sent, words(result).subarray(0, 4));
      return index + 1;
    };
    if (reply.action === "wait") {
      return {
        action: "wait",
        retry: () => counted(reply.retry()),
        progress: () => counted(reply.progress()),
      };
    }
    if (reply.action === "hand over") return reply;
    if (reply.action === "proceed") {
      if (reply.afterwards) restorers.push(reply.afterwards);
    } else if (reply.result < 0) {
      restore(reply.result);
      return index === 0 || !socket.borrowed ? reply : answer(index);
    } else if (counted(reply.result) === count || !socket.isDatagram) return answer(index + 1);
  }
  return restorers.length > 0 ? proceedThen(restore) : PROCEED;
}

function trap(flagsArgument: number, handle: (call: Call, socket: JobSocket, flags: number) => Reply): Trap {
  return {
    mayBlock: true,
    handle: withSocket((call, socket) => {
      const flags = call.thread.int(flagsArgument);
      if (flags & MSG_FASTOPEN) {
        return call.forbid(
          "forbidden",
          { message: "TCP Fast Open would connect unjudged." },
          ERRNO.EOPNOTSUPP,
        );
      }
      // A stream socket ignores the address, so the call is safe unless another thread can swap in a datagram socket.
      const isSettled = !socket.isDatagram && !(socket.borrowed && call.process.sharesDescriptors);
      return isSettled ? PROCEED : handle(call, socket, flags);
    }),
  };
}

const WITH_ADDRESS = { argument: 4, isNotZero: true } as const;

export const SENDING_TRAPS: Traps = {
  sendto: { ...trap(3, sendTo), when: WITH_ADDRESS, ungated: { errno: ERRNO.EACCES, when: WITH_ADDRESS } },
  sendmsg: trap(2, sendOne),
  sendmmsg: trap(3, sendBatch),
};
