import { constants } from "node:os";
import { ARCH } from "./architecture";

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
/** The smallest page. A read that stays within one cannot fail halfway. */
export const PAGE_SIZE = 4096;

export const OPEN = {
  ACCESS_MODE: 3,
  READ_ONLY: 0,
  WRITE_ONLY: 1,
  CREATE: 0o100,
  EXCLUSIVE: 0o200,
  NO_TERMINAL: 0o400,
  TRUNCATE: 0o1000,
  NON_BLOCKING: 0o4000,
  DIRECTORY: ARCH.openDirectory,
  NO_FOLLOW: ARCH.openNoFollow,
  CLOSE_ON_EXEC: 0o2000000,
  PATH: 0o10000000,
  TEMPORARY: 0o20000000,
} as const;

export const AT = {
  CWD: -100,
  NO_FOLLOW: 0x100,
  REMOVE_FOLDER: 0x200,
  FOLLOW: 0x400,
  EMPTY_PATH: 0x1000,
} as const;

export const RESOLVE = { NO_SYMLINKS: 0x04, IN_ROOT: 0x10 } as const;
export const RENAME_NOREPLACE = 1;
export const RENAME_EXCHANGE = 2;

export const FCNTL = {
  SET_FD: 2,
  GET_FLAGS: 3,
  SET_FLAGS: 4,
  SET_OWNER: 8,
  SET_OWNER_EX: 15,
  SET_LEASE: 1024,
} as const;

export const CLONE = {
  FILES: 0x400,
  THREAD: 0x10000,
  UNTRACED: 0x800000,
  /** Mount, cgroup, UTS, IPC, user, PID and network. */
  NEW_NAMESPACES: 0x7e020000,
  NEW_TIME: 0x80,
} as const;

export const PRCTL = {
  SET_PARENT_DEATH_SIGNAL: 1,
  SET_DUMPABLE: 4,
  DROP_BOUNDING_CAPABILITY: 24,
  SET_CHILD_SUBREAPER: 36,
  SET_NO_NEW_PRIVILEGES: 38,
} as const;

export const IOCTL = {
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

export const SECCOMP_NEW_LISTENER = 8;
export const SECCOMP_WAIT_KILLABLE_RECV = 32;

export const FAMILY = { UNSPECIFIED: 0, UNIX: 1, INET: 2, INET6: 10, NETLINK: 16 } as const;
export const SOCKET_TYPE = { STREAM: 1, DATAGRAM: 2, SEQUENCED: 5, MASK: 0xf } as const;
export const PROTOCOL = {
  IP: 0,
  TCP: 6,
  UDP: 17,
  IPV6: 41,
  NETLINK_ROUTE: 0,
  NETLINK_SOCKET_DIAGNOSTICS: 4,
} as const;
export const SOCKET_LEVEL = 1;
export const SOCKET_OPTION = { TYPE: 3, SEND_TIMEOUT: 21, BIND_TO_DEVICE: 25, DOMAIN: 39 } as const;
/** By level: the socket options, and the control messages, that can carry a route through other addresses. */
export const ROUTING_OPTIONS: Record<number, number[]> = { [PROTOCOL.IP]: [4], [PROTOCOL.IPV6]: [6, 32, 57] };
export const ROUTING_MESSAGES: Record<number, number[]> = { [PROTOCOL.IP]: [7], [PROTOCOL.IPV6]: [5, 57] };
export const CONTROL_MESSAGE = { RIGHTS: 1, CREDENTIALS: 2 } as const;
export const MESSAGE = {
  DONT_WAIT: 0x40,
  NO_SIGNAL: 0x4000,
  ZERO_COPY: 0x4000000,
  FAST_OPEN: 0x20000000,
} as const;
