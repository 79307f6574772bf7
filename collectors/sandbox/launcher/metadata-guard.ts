// Programs such as tar set the mode, owner and times of every file through its descriptor. Where the job's mounts
// are writable exactly where the policy is, the kernel confines those calls, and the gate need not see them. That
// fails only for descriptors that come from outside those mounts, and for what root owns in /dev and /proc.
import { fstatSync, statSync } from "node:fs";
import { cString } from "@/collectors/linux/byte-strings";
import type { Caller } from "@/collectors/linux/caller";
import { AT_FDCWD, F_GETFL, O_ACCMODE, O_CLOEXEC, O_RDONLY } from "@/collectors/linux/constants";
import { ownDescriptorPath, readLink } from "@/collectors/linux/files";
import { syscall, words } from "@/collectors/linux/libc";

const MOUNT_ATTR_RDONLY = 1;
const NULL_DEVICE = "/dev/null";
/** The mounts in which bubblewrap shows the host's own inodes, writable. Devices still work on a read-only mount. */
const HOSTS_NODES = [
  "/proc",
  ...["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`),
];

/** Which changes through a descriptor the kernel confines by itself. The gate has to see the others. */
export type Guarded = "nothing" | "times" | "everything";

function isNull(descriptor: number): boolean {
  const status = fstatSync(descriptor);
  return status.isCharacterDevice() && status.rdev === statSync(NULL_DEVICE).rdev;
}

function guardedBehind(descriptor: number): Guarded {
  const status = fstatSync(descriptor);
  if (status.isDirectory()) return "nothing";
  if (isNull(descriptor) || !String(readLink(ownDescriptorPath(descriptor))).startsWith("/"))
    return "everything";
  if ((syscall("fcntl", descriptor, F_GETFL) & O_ACCMODE) === O_RDONLY) return "nothing";
  // Writing to it changes its times anyway.
  return status.uid === process.geteuid?.() ? "times" : "everything";
}

function protectFromRoot(caller: Caller, stdio: number[]): boolean {
  const attributes = words(MOUNT_ATTR_RDONLY, 0, 0, 0);
  const makeReadOnly = (path: string): boolean =>
    caller.call(
      "mount_setattr",
      AT_FDCWD,
      caller.place(cString(path)),
      0,
      caller.place(attributes),
      attributes.length,
    ) === 0;
  const reopen = (own: number, descriptor: number): boolean => {
    const access = syscall("fcntl", own, F_GETFL) & O_ACCMODE;
    const opened = caller.call("openat", AT_FDCWD, caller.place(cString(NULL_DEVICE)), access | O_CLOEXEC);
    return caller.call("dup3", opened, descriptor, 0) === descriptor;
  };
  return HOSTS_NODES.every(makeReadOnly) && stdio.every((own, index) => !isNull(own) || reopen(own, index));
}

/** For a launcher in such mounts, which still has its capabilities. `stdio` are this process's descriptors. */
export function guardMetadata(caller: Caller, stdio: number[]): Guarded {
  const each = stdio.map(guardedBehind);
  if (each.includes("nothing") || (process.geteuid?.() === 0 && !protectFromRoot(caller, stdio)))
    return "nothing";
  return each.includes("times") ? "times" : "everything";
}
