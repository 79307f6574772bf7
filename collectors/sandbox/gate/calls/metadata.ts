// Landlock does not cover a file's mode, owner, times or attributes, nor truncation on older kernels.
// So the gate makes these calls itself, on the very file that it judged.
import { cString } from "@/collectors/linux/byte-strings";
import { ALLPERMS, AT_EMPTY_PATH, AT_FDCWD, ERRNO, S_IXUGO, SET_ID_BITS } from "@/collectors/linux/constants";
import { close, ownDescriptorPath, statusOf } from "@/collectors/linux/files";
import { syscall, words } from "@/collectors/linux/libc";
import { linkStatus } from "@/collectors/linux/origin";
import type { ArgumentTest } from "@/collectors/linux/seccomp";
import type { SyscallName } from "@/collectors/linux/syscall-numbers";
import type { Guarded } from "../../launcher/metadata-guard";
import type { Call, Trap, Traps } from "../call";
import type { Thread } from "../job-thread";
import type { WriteFacts } from "../paths/access";
import {
  descriptorTarget,
  FIRST_PATH,
  FIRST_PATH_AT,
  isReply,
  lookupFor,
  pathTarget,
  type Target,
} from "../paths/arguments";
import { pinJudged } from "../paths/pinned";
import { typeOf } from "../paths/resolver";
import { grantsRoot, IS_ROOT } from "../paths/set-id";
import { answer, fail, PROCEED, type Reply } from "../reply";

type Locate = (call: Call) => Target | Reply;
/** Makes the change to a pinned file. Gives the call's result. */
type Change = (call: Call, pinned: number) => number;

const MAX_ATTRIBUTE_BYTES = 65536;
const EMPTY = cString("");

const byPath: Locate = (call) => pathTarget(call, FIRST_PATH, "follow");
const byLink: Locate = (call) => pathTarget(call, FIRST_PATH, "no-follow");
const byDescriptor: Locate = (call) =>
  call.thread.int(0) < 0 ? fail(ERRNO.EBADF) : descriptorTarget(call, call.thread.int(0));

function byPathAt(flagsArgument?: number): Locate {
  return (call) => {
    const flags = flagsArgument === undefined ? 0 : call.thread.int(flagsArgument);
    return pathTarget(call, FIRST_PATH_AT, lookupFor(flags), { mayBeEmpty: (flags & AT_EMPTY_PATH) !== 0 });
  };
}

/** The calls that set times take a null path to mean the descriptor. */
function orDescriptor(locate: Locate): Locate {
  return (call) => (call.thread.pointer(1) === 0 ? byDescriptor(call) : locate(call));
}

const pathOf = (pinned: number): Buffer => cString(ownDescriptorPath(pinned));

function setMode(argument: number): Change {
  return ({ thread }, pinned) => {
    const status = statusOf(pinned);
    const isFolder = typeof status !== "number" && status.type === "folder";
    const mode = thread.int(argument);
    return syscall(
      "fchmodat",
      AT_FDCWD,
      pathOf(pinned),
      !isFolder && grantsRoot(mode) ? mode & ~SET_ID_BITS : mode,
    );
  };
}

function setOwner(argument: number): Change {
  return ({ thread }, pinned) => {
    const result = syscall(
      "fchownat",
      pinned,
      EMPTY,
      thread.int(argument),
      thread.int(argument + 1),
      AT_EMPTY_PATH,
    );
    // Run as root, tar and cp insist on giving files away. The job has no such right, so they stay its own.
    return result === -ERRNO.EPERM && IS_ROOT ? 0 : result;
  };
}

function stamp(pinned: number, times: Buffer | null): number {
  const result = syscall("utimensat", pinned, EMPTY, times, AT_EMPTY_PATH);
  // gVisor does not take the flag here.
  return result === -ERRNO.EINVAL ? syscall("utimensat", AT_FDCWD, pathOf(pinned), times, 0) : result;
}

/** `nanosecondsPerUnit` is the worth of each time's second field; without it the times are whole seconds. */
function setTimes(argument: number, nanosecondsPerUnit?: bigint): Change {
  return ({ thread }, pinned) => {
    const address = thread.pointer(argument);
    if (address === 0) return stamp(pinned, null);
    const given = thread.readBytes(address, nanosecondsPerUnit ? 32 : 16);
    if (!given) return -ERRNO.EFAULT;
    const field = (index: number): bigint => given.readBigInt64LE(index * 8);
    const times = nanosecondsPerUnit
      ? words(field(0), field(1) * nanosecondsPerUnit, field(2), field(3) * nanosecondsPerUnit)
      : words(field(0), 0, field(1), 0);
    return stamp(pinned, times);
  };
}

const setAttribute: Change = ({ thread }, pinned) => {
  const size = thread.pointer(3);
  if (size > MAX_ATTRIBUTE_BYTES) return -ERRNO.E2BIG;
  const name = thread.readString(thread.pointer(1));
  const value = thread.readBytes(thread.pointer(2), size);
  if (typeof name === "number" || !value) return -ERRNO.EFAULT;
  return syscall("setxattr", pathOf(pinned), cString(name), value, size, thread.int(4));
};

const removeAttribute: Change = ({ thread }, pinned) => {
  const name = thread.readString(thread.pointer(1));
  return typeof name === "number" ? name : syscall("removexattr", pathOf(pinned), cString(name));
};

const setLength: Change = ({ thread }, pinned) => syscall("truncate", pathOf(pinned), thread.long(1));

/** Of a protected file's metadata, only a new right to run it could matter. An attribute can hold one too. */
function factsOf(call: Call, target: Target, change: Change, modeArgument?: number): WriteFacts {
  if (typeOf(target) === "folder" && modeArgument === undefined) return { finding: "harmless" };
  if (modeArgument === undefined)
    return change === setAttribute || change === setLength ? {} : { finding: "harmless" };
  const [present = 0, wanted] = [
    linkStatus(call.gate.paths.hostPath(target.path))?.mode,
    call.thread.int(modeArgument),
  ];
  const original = call.gate.files.protection.contents.originals.get(target.path)?.mode ?? 0;
  const makesRunnable = typeOf(target) !== "folder" && !((present | original) & S_IXUGO) && wanted & S_IXUGO;
  return {
    finding: makesRunnable ? undefined : "harmless",
    isFutile: (present & ALLPERMS) === (wanted & ALLPERMS) || undefined,
  };
}

const modeTrap = (locate: Locate, argument: number): Trap => trap(locate, setMode(argument), argument);

function trap(locate: Locate, change: Change, modeArgument?: number): Trap {
  const op = change === setLength ? "truncate" : "metadata";
  return {
    handle(call) {
      const target = locate(call);
      if (isReply(target)) return target;
      const { files } = call.gate;
      const isPlain = files.probeWrite(call, target, { op }).allowed;
      if (
        !files.mayWrite(
          call,
          target,
          op,
          undefined,
          isPlain ? {} : factsOf(call, target, change, modeArgument),
        )
      )
        return fail(ERRNO.EACCES);
      if (!call.gate.recorder.enforcing) return PROCEED;
      const pinned = call.gate.broker?.pin(target) ?? pinJudged(target);
      if (pinned < 0) return answer(pinned);
      const result = change(call, pinned);
      close(pinned);
      return answer(result);
    },
  };
}

/**
 * tar and cp set the owner, mode and times of every file that they make. Where nothing can swap the descriptor and
 * the kernel's own result is right, the job is left to make the call. `isPlain` tests the other arguments.
 */
function ofOwnFile(general: Trap, isPlain: (thread: Thread) => boolean): Trap {
  return {
    handle(call) {
      const { gate, thread } = call;
      const isSettled = !call.process.sharesDescriptors && isPlain(thread);
      const target = isSettled ? gate.paths.descriptorByName(thread, thread.int(0)) : undefined;
      const isRoutine = target && gate.files.isRoutineWrite(call, target, "metadata");
      return isRoutine && gate.files.mayWrite(call, target, "metadata") ? PROCEED : general.handle(call);
    },
  };
}

const isOwn = (id: number, own: number | undefined): boolean => id === -1 || id === own;
const [USER, GROUP] = [process.geteuid?.(), process.getegid?.()];

/** Which calls through a descriptor the gate still has to see, where the job's mounts confine them. */
export function stillTrappedWhen(guarded: Guarded): Partial<Record<SyscallName, ArgumentTest>> {
  const times = { utimensat: { argument: 1, isNotZero: true } } as const;
  if (guarded !== "everything") return guarded === "times" ? times : {};
  return {
    ...times,
    fchmod: { argument: 1, hasAnyBit: SET_ID_BITS | S_IXUGO },
    fchown: USER === 0 && GROUP === 0 ? { eitherIsNotZero: [1, 2] } : undefined,
  };
}

export const METADATA_TRAPS: Traps = {
  chmod: modeTrap(byPath, 1),
  fchmod: ofOwnFile(modeTrap(byDescriptor, 1), (thread) => !grantsRoot(thread.int(1))),
  fchmodat: modeTrap(byPathAt(), 2),
  fchmodat2: modeTrap(byPathAt(3), 2),
  chown: trap(byPath, setOwner(1)),
  lchown: trap(byLink, setOwner(1)),
  fchown: ofOwnFile(
    trap(byDescriptor, setOwner(1)),
    (thread) => isOwn(thread.int(1), USER) && isOwn(thread.int(2), GROUP),
  ),
  fchownat: trap(byPathAt(4), setOwner(2)),
  utime: trap(byPath, setTimes(1)),
  utimes: trap(byPath, setTimes(1, 1000n)),
  futimesat: trap(orDescriptor(byPathAt()), setTimes(2, 1000n)),
  utimensat: ofOwnFile(trap(orDescriptor(byPathAt(3)), setTimes(2, 1n)), (thread) => thread.pointer(1) === 0),
  setxattr: trap(byPath, setAttribute),
  lsetxattr: trap(byLink, setAttribute),
  fsetxattr: trap(byDescriptor, setAttribute),
  removexattr: trap(byPath, removeAttribute),
  lremovexattr: trap(byLink, removeAttribute),
  fremovexattr: trap(byDescriptor, removeAttribute),
  truncate: trap(byPath, setLength),
};
