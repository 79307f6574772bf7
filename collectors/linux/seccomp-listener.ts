import { syscallNumber } from "./architecture";
import { ERRNO, O_CLOEXEC } from "./constants";
import { syscall, words } from "./libc";
import { readProcLink, listProcNumbers } from "./proc/read";
import { borrowDescriptor } from "./socket";

/**
 * The gate turns an `open` into this call, which the filter passes to the listener. It has to be a real one, because
 * a container's own filter fails unknown calls before ours is asked. Only checkpointing tools have a use for it.
 */
export const HANDOVER_CALL = syscallNumber("get_robust_list") ?? -1;

const SECCOMP_IOCTL_NOTIF_RECV = 0xc0502100;
const SECCOMP_IOCTL_NOTIF_SEND = 0xc0182101;
const SECCOMP_IOCTL_NOTIF_ADDFD = 0x40182103;
const SECCOMP_IOCTL_NOTIF_SET_FLAGS = 0x40082104;
const SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP = 1;
const NOTIFICATION = { size: 80, id: 0, pid: 8 } as const;
const POLLIN = 1;

/** The seccomp listener of a job's filter: the one way to put a descriptor into another process. */
export class SeccompListener {
  private readonly notification = Buffer.alloc(NOTIFICATION.size);

  private constructor(private readonly descriptor: number) {
    // Wakes the job on the gate's own core, which is faster. Kernels before 6.6 reject the flag, harmlessly.
    syscall("ioctl", descriptor, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
  }

  /** Copies the launcher's listener before exec closes it. Undefined if there is none, or if this machine refuses a call that it needs. */
  static takeFrom(pid: number): SeccompListener | undefined {
    if (syscall("get_robust_list", 0, words(0), words(0)) < 0) return undefined;
    const own = listProcNumbers(`${pid}/fd`).find(
      (fd) => readProcLink(`${pid}/fd/${fd}`) === "anon_inode:seccomp notify",
    );
    const descriptor = own === undefined ? -1 : borrowDescriptor(pid, pid, own);
    return descriptor < 0 ? undefined : new SeccompListener(descriptor);
  }

  /** A job that makes the handover call by itself would otherwise wait for ever. It gets ENOSYS. */
  refuseStrayCall(): void {
    if (this.hasNotification(0)) this.handOver(-1, -1, false);
  }

  hasNotification(waitNanoseconds = 1_000_000): boolean {
    const polled = words(this.descriptor + POLLIN * 2 ** 32);
    return (
      syscall("ppoll", polled, 1, words(0, waitNanoseconds), null) > 0 &&
      (polled.readUInt16LE(6) & POLLIN) !== 0
    );
  }

  /**
   * Waits for a notification, and answers it with a copy of `descriptor` if it is from this thread.
   * False when a signal, to the gate or to the thread, came first.
   */
  handOver(tid: number, descriptor: number, closeOnExec: boolean): boolean {
    const { notification } = this;
    if (syscall("ioctl", this.descriptor, SECCOMP_IOCTL_NOTIF_RECV, notification.fill(0)) < 0) return false;
    const id = notification.readBigUInt64LE(NOTIFICATION.id);
    const isAwaited = notification.readUInt32LE(NOTIFICATION.pid) === tid;
    // SECCOMP_ADDFD_FLAG_SEND would save a step, but a signal to the gate then makes the job's call return 0.
    const adding = words(id, BigInt(descriptor) << 32n, BigInt(closeOnExec ? O_CLOEXEC : 0) << 32n);
    const result = isAwaited ? this.persist(SECCOMP_IOCTL_NOTIF_ADDFD, adding) : -ERRNO.ENOSYS;
    this.persist(SECCOMP_IOCTL_NOTIF_SEND, words(id, Math.max(result, 0), Math.min(result, 0) >>> 0));
    return isAwaited;
  }

  private persist(request: number, argument: Buffer): number {
    let result;
    do result = syscall("ioctl", this.descriptor, request, argument);
    while (result === -ERRNO.EINTR);
    return result;
  }
}
