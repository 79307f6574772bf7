// The kernel's constants, under the names that the man pages and the kernel's headers give them.
// One that only a single file of this folder needs is defined in that file.
import { constants as fileConstants } from "node:fs";
import { constants } from "node:os";

export const ERRNO = {
  ...constants.errno,
  /** Kernel-internal: run the signal's handler, then restart the call or fail it with EINTR. */
  ERESTARTSYS: 512,
  /** Kernel-internal: run the signal's handler, then restart the call. */
  ERESTARTNOINTR: 513,
};
export const SIGNAL = constants.signals;

export function signalName(signal: number): string {
  return Object.entries(SIGNAL).find(([, value]) => value === signal)?.[0] ?? `SIG${signal}`;
}

export function errnoName(errno: number): string {
  return Object.entries(ERRNO).find(([, value]) => value === errno)?.[0] ?? `error ${errno}`;
}

export const PATH_MAX = 4096;
export const MAXSYMLINKS = 40;
/** The smallest page. A read that stays within one cannot fail halfway. */
export const PAGE_SIZE = 4096;

export const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_TRUNC } = fileConstants;
export const { O_NOCTTY, O_NONBLOCK, O_DIRECTORY, O_NOFOLLOW } = fileConstants;
export const O_ACCMODE = 3;
export const O_ASYNC = 0o20000;
export const O_CLOEXEC = 0o2000000;
export const O_PATH = 0o10000000;
export const __O_TMPFILE = 0o20000000;

export const S_ISUID = 0o4000;
export const S_ISGID = 0o2000;
export const SET_ID_BITS = S_ISUID | S_ISGID;
export const S_IXUGO = 0o111;
export const ALLPERMS = 0o7777;

export const AT_FDCWD = -100;
export const AT_SYMLINK_NOFOLLOW = 0x100;
export const AT_REMOVEDIR = 0x200;
export const AT_SYMLINK_FOLLOW = 0x400;
export const AT_NO_AUTOMOUNT = 0x800;
export const AT_EMPTY_PATH = 0x1000;
export const OPEN_HOW = { size: 24, flags: 0, mode: 8, resolve: 16 } as const;
export const RESOLVE_NO_SYMLINKS = 0x04;
export const RESOLVE_IN_ROOT = 0x10;
export const RENAME_NOREPLACE = 1;
export const RENAME_EXCHANGE = 2;

export const F_SETFD = 2;
export const F_GETFL = 3;
export const F_SETFL = 4;
export const F_SETOWN = 8;
export const F_SETSIG = 10;
export const F_SETOWN_EX = 15;
export const F_SETLEASE = 1024;
export const F_RDLCK = 0;
export const FD_CLOEXEC = 1;
export const CLOSE_RANGE_CLOEXEC = 4;

export const CLONE_NEWTIME = 0x80;
export const CLONE_VM = 0x100;
export const CLONE_FS = 0x200;
export const CLONE_FILES = 0x400;
export const CLONE_THREAD = 0x10000;
export const CLONE_UNTRACED = 0x800000;
/** CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWPID and CLONE_NEWNET. */
export const CLONE_NAMESPACE_FLAGS = 0x7e020000;

export const WNOHANG = 1;
export const __WNOTHREAD = 0x20000000;
export const __WALL = 0x40000000;
export const SIG_IGN = 1;
export const SIG_BLOCK = 0;
export const SIG_SETMASK = 2;
export const _NSIG = 64;
export const RLIMIT_NOFILE = 7;
export const PRIO_PROCESS = 0;
export const IOPRIO_WHO_PROCESS = 1;
export const IPC_PRIVATE = 0;
export const IPC_CREAT = 0o1000;

export const PR_SET_DUMPABLE = 4;
export const PR_CAPBSET_DROP = 24;
export const PR_SET_SECCOMP = 22;
export const PR_SET_CHILD_SUBREAPER = 36;
export const PR_SET_NO_NEW_PRIVS = 38;

export const PTRACE_TRACEME = 0;
export const PTRACE_ATTACH = 16;
export const PTRACE_SEIZE = 0x4206;
export const PTRACE_EVENT_EXEC = 4;
export const PTRACE_EVENT_EXIT = 6;
export const PTRACE_EVENT_SECCOMP = 7;
export const PTRACE_EVENT_STOP = 128;

export const SECCOMP_SET_MODE_FILTER = 1;
export const SECCOMP_FILTER_FLAG_SPEC_ALLOW = 4;
export const SECCOMP_FILTER_FLAG_NEW_LISTENER = 8;
export const SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV = 32;

export const AF_UNSPEC = 0;
export const AF_UNIX = 1;
export const AF_INET = 2;
export const AF_INET6 = 10;
export const AF_NETLINK = 16;
export const SOCK_STREAM = 1;
export const SOCK_DGRAM = 2;
export const SOCK_SEQPACKET = 5;
export const SOCK_TYPE_MASK = 0xf;
const IPPROTO_IP = 0;
export const IPPROTO_TCP = 6;
export const IPPROTO_UDP = 17;
const IPPROTO_IPV6 = 41;
export const NETLINK_ROUTE = 0;
export const NETLINK_SOCK_DIAG = 4;
export const SOL_SOCKET = 1;
export const SCM_RIGHTS = 1;
export const SCM_CREDENTIALS = 2;
export const MSG_DONTWAIT = 0x40;
export const MSG_NOSIGNAL = 0x4000;
export const MSG_ZEROCOPY = 0x4000000;
export const MSG_FASTOPEN = 0x20000000;

/** By level: the socket options, and the control messages, that can carry a route through other addresses. */
export const ROUTING_OPTIONS: Record<number, number[]> = {
  [IPPROTO_IP]: Object.values({ IP_OPTIONS: 4 }),
  [IPPROTO_IPV6]: Object.values({ IPV6_2292PKTOPTIONS: 6, IPV6_FLOWLABEL_MGR: 32, IPV6_RTHDR: 57 }),
};
export const ROUTING_MESSAGES: Record<number, number[]> = {
  [IPPROTO_IP]: Object.values({ IP_RETOPTS: 7 }),
  [IPPROTO_IPV6]: Object.values({ IPV6_2292RTHDR: 5, IPV6_RTHDR: 57 }),
};

export const IOCTL = {
  TIOCSPGRP: 0x5410,
  TIOCSTI: 0x5412,
  TIOCLINUX: 0x541c,
  TIOCSETD: 0x5423,
  FIOSETOWN: 0x8901,
  SIOCSPGRP: 0x8902,
  FS_IOC_SETFLAGS: 0x40086602,
  FS_IOC_SETVERSION: 0x40087602,
  FS_IOC_FSSETXATTR: 0x401c5820,
  FS_IOC_ENABLE_VERITY: 0x40806685,
  FS_IOC_SET_ENCRYPTION_POLICY: 0x800c6613,
} as const;

export const UNIX98_PTY_SLAVE_MAJOR = 136;

/** By `f_type` in statfs(2): the file systems on which every write updates a file's ctime. */
export const CTIME_FILE_SYSTEMS = {
  EXT4_SUPER_MAGIC: 0xef53,
  XFS_SUPER_MAGIC: 0x58465342,
  BTRFS_SUPER_MAGIC: 0x9123683e,
  ZFS_SUPER_MAGIC: 0x2fc12fc1,
  F2FS_SUPER_MAGIC: 0xf2f52010,
  BCACHEFS_SUPER_MAGIC: 0xca451a4e,
  OVERLAYFS_SUPER_MAGIC: 0x794c7630,
};
