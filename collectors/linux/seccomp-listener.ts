import { SharedCore } from "./affinity";
import { ERRNO, O_CLOEXEC } from "./constants";
import { addressOf, boundCall } from "./libc";
import type { SystemCall } from "./system-call";

const SECCOMP_IOCTL_NOTIF_RECV = 0xc0502100;
const SECCOMP_IOCTL_NOTIF_SEND = 0xc0182101;
const SECCOMP_IOCTL_NOTIF_ID_VALID = 0x40082102;
const SECCOMP_IOCTL_NOTIF_ADDFD = 0x40182103;
const SECCOMP_IOCTL_NOTIF_SET_FLAGS = 0x40082104;
const SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP = 1;
const SECCOMP_USER_NOTIF_FLAG_CONTINUE = 1;

// Positions in the kernel's structs, counted in 32-bit words. Each struct begins with a 64-bit id.
const NOTIFICATION = { words: 20, pid: 2, number: 4, arch: 5, arguments: 8 } as const;
const RESPONSE = { words: 6, value: 2, error: 4, flags: 5 } as const;
const ADDITION = { source: 3, flags: 5 } as const;

const ioctl = boundCall("ioctl");

/** Names one notification. The kernel's ids start at random and count up, so their low half is enough to subtract. */
export class NotificationId {
  low = 0;
  high = 0;
}

/** The listener of a job's seccomp filter. It receives the job's calls, each of which waits for its reply. */
export class SeccompListener {
  /** How many notifications were withdrawn, because a signal came before they were received. */
  missed = 0;
  readonly sharedCore = new SharedCore();
  private lastId: number | undefined;
  private readonly received = new Int32Array(new ArrayBuffer(NOTIFICATION.words * 4));
  private readonly sent = new Int32Array(new ArrayBuffer(RESPONSE.words * 4));
  private readonly receivedAt = Number(addressOf(Buffer.from(this.received.buffer)));
  private readonly sentAt = Number(addressOf(Buffer.from(this.sent.buffer)));

  constructor(readonly descriptor: number) {
    // The job and the gate then hand one core to each other. Kernels before 6.6 reject the flag, and wake a second core.
    ioctl(descriptor, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
  }

  /** For when the descriptor is readable. Gives the calling thread's id, or 0 if its call has been withdrawn. */
  receive(): number {
    const { received } = this;
    for (let at = 0; at < NOTIFICATION.words; at++) received[at] = 0;
    if (ioctl(this.descriptor, SECCOMP_IOCTL_NOTIF_RECV, this.receivedAt) < 0) return 0;
    const id = received[0] ?? 0;
    if (this.lastId !== undefined) this.missed += (id - this.lastId - 1) | 0;
    this.lastId = id;
    return received[NOTIFICATION.pid] ?? 0;
  }

  /** Copies out what `receive` has just got. */
  read(id: NotificationId, call: SystemCall): void {
    const { received } = this;
    id.low = received[0] ?? 0;
    id.high = received[1] ?? 0;
    call.load(
      received[NOTIFICATION.number] ?? 0,
      received[NOTIFICATION.arch] ?? 0,
      received,
      NOTIFICATION.arguments,
    );
  }

  /** Whether the thread still waits for this reply, and so its id cannot have passed to another. */
  isAwaited(id: NotificationId): boolean {
    this.begin(id);
    return this.send(SECCOMP_IOCTL_NOTIF_ID_VALID) === 0;
  }

  /** Lets the kernel make the call. */
  proceed(id: NotificationId): void {
    this.begin(id)[RESPONSE.flags] = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    this.send(SECCOMP_IOCTL_NOTIF_SEND);
  }

  /** Skips the call, which returns `result`. */
  answer(id: NotificationId, result: number): void {
    this.begin(id)[result < 0 ? RESPONSE.error : RESPONSE.value] = result;
    this.send(SECCOMP_IOCTL_NOTIF_SEND);
  }

  /**
   * Gives the waiting thread a copy of a descriptor. Returns its number there, or minus the errno.
   * SECCOMP_ADDFD_FLAG_SEND would answer in the same step, but if the collector were stopped or frozen just then,
   * the job's `open` would return 0.
   */
  addDescriptor(id: NotificationId, tid: number, descriptor: number, closeOnExec: boolean): number {
    const addition = this.begin(id);
    addition[ADDITION.source] = descriptor;
    addition[ADDITION.flags] = closeOnExec ? O_CLOEXEC : 0;
    // The thread itself wakes to take the descriptor, and that wake-up is not a synchronous one.
    const isPinned = this.sharedCore.pin(tid);
    const added = this.send(SECCOMP_IOCTL_NOTIF_ADDFD);
    if (isPinned) this.sharedCore.release(tid);
    return added;
  }

  private begin({ low, high }: NotificationId): Int32Array {
    const { sent } = this;
    sent[0] = low;
    sent[1] = high;
    for (let at = 2; at < RESPONSE.words; at++) sent[at] = 0;
    return sent;
  }

  private send(request: number): number {
    let result;
    do result = ioctl(this.descriptor, request, this.sentAt);
    while (result === -ERRNO.EINTR);
    return result;
  }
}
