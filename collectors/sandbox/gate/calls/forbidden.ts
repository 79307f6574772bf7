import {
  CLONE_NAMESPACE_FLAGS,
  CLONE_NEWTIME,
  ERRNO,
  IOCTL,
  PR_SET_DUMPABLE,
  PR_SET_SECCOMP,
  ROUTING_OPTIONS,
  SECCOMP_FILTER_FLAG_NEW_LISTENER,
} from "@/collectors/linux/constants";
import type { ArgumentTest } from "@/collectors/linux/seccomp";
import type { SyscallName } from "@/collectors/linux/syscall-numbers";
import type { SyscallAttempt } from "@/lib/policy/attempt";
import type { Call, Trap, Traps } from "../call";
import { answer, fail, PROCEED, type Reply } from "../reply";
import { setForegroundGroup } from "./foreground";
import { setSignalOwner } from "./other-processes";

const NAMESPACE_ADVICE =
  "A job cannot make namespaces or mounts, so a sandbox of its own cannot start. " +
  "Turn that sandbox off, or put it outside: bwrap ... sandbox-audit run -- COMMAND.";
const NAMESPACE_FLAGS = CLONE_NAMESPACE_FLAGS | CLONE_NEWTIME;

const MOUNTS: SyscallName[] = [
  "setns",
  "mount",
  "umount2",
  "pivot_root",
  "chroot",
  "open_tree",
  "move_mount",
  "fsopen",
  "fsconfig",
  "fsmount",
  "fspick",
  "mount_setattr",
];

const SYSTEM_WIDE: SyscallName[] = [
  "open_by_handle_at",
  "init_module",
  "finit_module",
  "delete_module",
  "kexec_load",
  "kexec_file_load",
  "bpf",
  "add_key",
  "request_key",
  "keyctl",
  "fanotify_init",
  "reboot",
  "swapon",
  "swapoff",
  "acct",
  "quotactl",
  "quotactl_fd",
  "settimeofday",
  "clock_settime",
  "sethostname",
  "setdomainname",
  "syslog",
  "vhangup",
  "iopl",
  "ioperm",
  "uselib",
];

const TERMINAL_TAKEOVERS: number[] = [IOCTL.TIOCSTI, IOCTL.TIOCLINUX, IOCTL.TIOCSETD];
const SIGNAL_OWNERS: number[] = [IOCTL.FIOSETOWN, IOCTL.SIOCSPGRP];
const TRAPPED_IOCTLS: number[] = Object.values(IOCTL);

/** In a container this filter stands in for the engine's, and so refuses even in a dry run. */
function forbidReach(call: Call, intent: SyscallAttempt["intent"], message?: string): Reply {
  return call.forbid(intent, { message }, ERRNO.EPERM, call.gate.evaluator.context.hasImage);
}

export function forbidNamespaces(call: Call): Reply {
  const reply = forbidReach(call, "forbidden", NAMESPACE_ADVICE);
  if (reply === PROCEED) {
    const message =
      "The job changed its namespaces or mounts, so the paths recorded after that may be wrong.";
    call.gate.recorder.degrade({ id: "job_namespaces", message });
  }
  return reply;
}

function always(handle: Trap["handle"], errno: number = ERRNO.EPERM): Trap {
  return { handle, ungated: { errno } };
}

function forbidden(intent: SyscallAttempt["intent"]): Trap {
  return always((call) => forbidReach(call, intent));
}

function onlyWhen(when: ArgumentTest, handle: Trap["handle"]): Trap {
  return { when, handle, ungated: { errno: ERRNO.EPERM, when } };
}

function ioctl(call: Call): Reply {
  const request = call.thread.int(1) >>> 0;
  if (!TRAPPED_IOCTLS.includes(request)) return PROCEED;
  if (request === IOCTL.TIOCSPGRP) return setForegroundGroup(call);
  if (SIGNAL_OWNERS.includes(request)) return setSignalOwner(call, undefined);
  if (TERMINAL_TAKEOVERS.includes(request)) {
    return call.forbid("collector", { message: "A job may not type into its terminal." });
  }
  return call.forbid("probe", { message: "A job may not change a file's flags." }, ERRNO.EOPNOTSUPP);
}

/** io_uring operations bypass seccomp, so even a dry run refuses it. Programs fall back to ordinary calls. */
function ioUring(call: Call): Reply {
  call.forbid("probe", { message: "io_uring is unavailable to audited jobs." });
  return fail(ERRNO.ENOSYS);
}

function prctl({ thread, process }: Call): Reply {
  // The gate cannot read a non-dumpable process's memory. Fake success, because ssh-agent and its like exit on
  // failure.
  if (thread.int(0) === PR_SET_DUMPABLE) return thread.int(1) === 0 ? answer(0) : PROCEED;
  // The gate's filter outranks that of `strace --seccomp-bpf`, which would then show nothing. Told that the kernel
  // has no filters, strace stops at every call instead.
  const isStrace = thread.int(0) === PR_SET_SECCOMP && process.program.endsWith("/strace");
  return isStrace ? fail(ERRNO.EINVAL) : PROCEED;
}

export const FORBIDDEN_TRAPS: Traps = {
  ...Object.fromEntries(MOUNTS.map((name) => [name, always(forbidNamespaces)])),
  ...Object.fromEntries(SYSTEM_WIDE.map((name) => [name, forbidden("forbidden")])),
  unshare: onlyWhen({ argument: 0, hasAnyBit: NAMESPACE_FLAGS }, (call) =>
    call.thread.int(0) & NAMESPACE_FLAGS ? forbidNamespaces(call) : PROCEED,
  ),
  userfaultfd: forbidden("probe"),
  perf_event_open: forbidden("probe"),
  io_uring_setup: always(ioUring, ERRNO.ENOSYS),
  ioctl: onlyWhen({ argument: 1, isOneOf: TRAPPED_IOCTLS }, ioctl),
  // A later filter's listener takes precedence, so a job's own would bypass the gate.
  seccomp: onlyWhen({ argument: 1, hasAnyBit: SECCOMP_FILTER_FLAG_NEW_LISTENER }, (call) =>
    call.thread.int(1) & SECCOMP_FILTER_FLAG_NEW_LISTENER
      ? call.forbid("collector", { message: "A job may not answer its own system calls." })
      : PROCEED,
  ),
  // Source routing would send packets to an address other than the one that the gate checked.
  setsockopt: {
    when: { argument: 2, isOneOf: Object.values(ROUTING_OPTIONS).flat() },
    handle: (call) =>
      // sshd, for one, clears the options with an empty value.
      ROUTING_OPTIONS[call.thread.int(1)]?.includes(call.thread.int(2)) && call.thread.int(4) !== 0
        ? call.forbid("forbidden", { message: "A job may not route its own packets." })
        : PROCEED,
  },
  prctl: { when: { argument: 0, isOneOf: [PR_SET_DUMPABLE, PR_SET_SECCOMP] }, handle: prctl },
};

/** seccomp cannot inspect these calls' arguments. They fail with ENOSYS, so programs fall back to older calls. */
export const ABSENT_CALLS: SyscallName[] = ["clone3", "io_uring_enter", "io_uring_register"];
