import { addressOf, boundCall } from "./libc";

/** Room for 1,024 cores. On a larger machine the calls fail, and nothing is pinned. */
const MASK_BYTES = 128;

const [getAffinity, setAffinity] = [boundCall("sched_getaffinity"), boundCall("sched_setaffinity")];
const getCore = boundCall("getcpu");

const block = Buffer.from(new ArrayBuffer(3 * MASK_BYTES + 8));
const ownMask = Number(addressOf(block));
const [pinnedMask, otherMask, coreAt] = [
  ownMask + MASK_BYTES,
  ownMask + 2 * MASK_BYTES,
  ownMask + 3 * MASK_BYTES,
];

/**
 * Keeps this thread and another on one core while they take turns. The scheduler would wake each on an idle core,
 * which on a virtual machine takes longer than the work.
 */
export class SharedCore {
  private core = -1;

  /** For a thread that is asleep, and must not run its own code before `release`. False if it was left as it is. */
  pin(tid: number): boolean {
    if (this.core < 0) this.pinSelf();
    if (this.core < 0 || getAffinity(tid, MASK_BYTES, otherMask) < 0) return false;
    const isAllowed = (block[2 * MASK_BYTES + (this.core >> 3)] ?? 0) & (1 << (this.core & 7));
    return isAllowed !== 0 && setAffinity(tid, MASK_BYTES, pinnedMask) === 0;
  }

  release(tid: number): void {
    setAffinity(tid, MASK_BYTES, otherMask);
  }

  /** This thread stays pinned until then, which saves doing so for each turn. */
  releaseSelf(): void {
    if (this.core >= 0) setAffinity(0, MASK_BYTES, ownMask);
    this.core = -1;
  }

  private pinSelf(): void {
    if (getAffinity(0, MASK_BYTES, ownMask) < 0 || getCore(coreAt, 0, 0) < 0) return;
    const core = block.readUInt32LE(3 * MASK_BYTES);
    block.fill(0, MASK_BYTES, 2 * MASK_BYTES)[MASK_BYTES + (core >> 3)] = 1 << (core & 7);
    if (setAffinity(0, MASK_BYTES, pinnedMask) === 0) this.core = core;
  }
}
