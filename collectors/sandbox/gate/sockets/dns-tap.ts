// A reply arrives by a call that the filter lets pass, so a thread that has sent a lookup is stepped
// through all its calls until that socket is closed.
import { decode, type DecodedPacket } from "dns-packet";
import { syscallNumber } from "@/collectors/linux/architecture";
import { readLink } from "@/collectors/linux/files";
import {
  describeLookup,
  readLocalNames,
  type LocalNames,
} from "@/collectors/sandbox/network/resolver/local-names";
import { uptimeMs } from "@/lib/node/system/clock";
import { orUndefined } from "@/lib/node/system/errors";
import { normalHost } from "@/lib/policy/hosts";
import type { Call } from "../call";
import type { Stepper } from "../job-thread";
import { readData, readMessage, BATCH_ENTRY, type Message } from "./messages";

const LONGEST_TAP_MS = 15_000;
const MAX_PACKET_BYTES = 4096;
/** glibc asks for the A and the AAAA record in one call. */
const MAX_BATCH = 4;
const NOWHERE = { at: 0, length: 0 };

const CALLS = ["read", "write", "recvfrom", "sendto", "recvmsg", "sendmsg", "sendmmsg"] as const;
const CALL_NAMES = new Map(CALLS.map((name) => [syscallNumber(name), name]));

let localNames: LocalNames | undefined;

interface Tapped {
  socket: string | number;
  /** The address that the job believes its server has. */
  server: Buffer;
}

function packetIn(call: Call, message: Message, length: number): DecodedPacket | undefined {
  const bytes = readData(call, message.data, 0, Math.min(length, MAX_PACKET_BYTES));
  return bytes && orUndefined(() => decode(bytes));
}

class DnsTap implements Stepper {
  readonly sockets = new Map<number, Tapped>();
  until = 0;
  private receiving: { message: Message; server: Buffer } | undefined;

  constructor(private readonly call: Call) {}

  get isOver(): boolean {
    const { tid } = this.call.thread;
    for (const [descriptor, { socket }] of this.sockets) {
      if (readLink(`/proc/${tid}/fd/${descriptor}`) !== socket) this.sockets.delete(descriptor);
    }
    return this.sockets.size === 0 || uptimeMs() > this.until;
  }

  entering(): void {
    const { thread, gate } = this.call;
    const name = CALL_NAMES.get(thread.callNumber);
    const tapped = this.sockets.get(thread.int(0));
    this.receiving = undefined;
    if (!name || !tapped) return;
    const messages = this.messagesOf(name);
    const [message] = messages;
    if (name.startsWith("re")) this.receiving = message && { message, server: tapped.server };
    else if (!gate.recorder.enforcing) this.recordQuestions(messages);
  }

  returned(result: number): void {
    const { thread, gate } = this.call;
    if (!this.receiving || result <= 0) return;
    const { message, server } = this.receiving;
    if (gate.recorder.enforcing) {
      // musl and c-ares drop a reply that does not come from the server they asked.
      if (message.address.at !== 0)
        thread.writeBytes(message.address.at, server.subarray(0, message.address.length));
      return;
    }
    const reply = packetIn(this.call, message, result);
    const host = normalHost(reply?.questions?.[0]?.name ?? "");
    const addresses = reply?.answers?.flatMap((each) =>
      each.type === "A" || each.type === "AAAA" ? each.data : [],
    );
    if (host && addresses) gate.names.learn(host, addresses);
  }

  /** A dry run leaves the job's network alone, so its lookups are read as they pass. */
  private recordQuestions(messages: Message[]): void {
    for (const message of messages) {
      for (const { name, type } of packetIn(this.call, message, MAX_PACKET_BYTES)?.questions ?? []) {
        if (type === "PTR") continue;
        const { attempt, facts } = describeLookup(
          normalHost(name) ?? name,
          (localNames ??= readLocalNames()),
        );
        this.call.permits(attempt, attempt.host, { type, ...facts });
      }
    }
  }

  private messagesOf(name: (typeof CALLS)[number]): Message[] {
    const { thread } = this.call;
    if (name.includes("msg")) {
      const count = name === "sendmmsg" ? Math.min(thread.int(2) >>> 0, MAX_BATCH) : 1;
      const entries = Array.from(
        { length: count },
        (_, index) => thread.pointer(1) + index * BATCH_ENTRY.size,
      );
      return entries.flatMap((entry) => readMessage(this.call, entry) ?? []);
    }
    const room =
      name === "recvfrom" && thread.pointer(4) !== 0 ? thread.readBytes(thread.pointer(5), 4) : undefined;
    const address = room ? { at: thread.pointer(4), length: room.readUInt32LE() } : NOWHERE;
    return [{ address, data: [{ at: thread.pointer(1), length: thread.pointer(2) }], control: NOWHERE }];
  }
}

/** For a stopped call that connects or sends a UDP socket to the name server at `server`. */
export function tapLookups(call: Call, server: Buffer): void {
  const { thread } = call;
  const descriptor = thread.int(0);
  const tap = thread.stepper instanceof DnsTap ? thread.stepper : new DnsTap(call);
  const socket = readLink(`/proc/${thread.tid}/fd/${descriptor}`);
  const isNew = tap.sockets.get(descriptor)?.socket !== socket;
  thread.stepper = tap;
  tap.sockets.set(descriptor, { socket, server });
  tap.until = uptimeMs() + LONGEST_TAP_MS;
  // This call's own entry has already gone by.
  if (isNew) tap.entering();
}
