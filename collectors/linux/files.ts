import { cString, decodeBytes, hasRawBytes } from "./byte-strings";
import { AT, OPEN, PATH_MAX, RESOLVE } from "./constants";
import { syscall, words } from "./libc";

export type FileType = "file" | "folder" | "link" | "socket" | "pipe" | "other";

export interface FileStatus {
  type: FileType;
  links: number;
  /** Device and inode. Left out for the commonest case, a plain file with one name. */
  identity?: string;
}

const TYPES: Record<number, FileType> = {
  0o10: "file",
  0o04: "folder",
  0o12: "link",
  0o14: "socket",
  0o01: "pipe",
};
const STATX = { size: 256, links: 16, mode: 28, inode: 32, major: 136, minor: 140 } as const;
const STATX_TYPE_LINKS_AND_INODE = 0x105;

// Reused, because these run once for every call the job makes.
const pathBuffer = Buffer.alloc(PATH_MAX * 4);
const statusBuffer = Buffer.alloc(STATX.size);
const linkBuffer = Buffer.alloc(PATH_MAX);

function pathArgument(path: string): Buffer {
  if (path.length > PATH_MAX || hasRawBytes(path)) return cString(path);
  pathBuffer[pathBuffer.write(path)] = 0;
  return pathBuffer;
}

function statusAt(folder: number, path: string, flags: number): FileStatus | number {
  const result = syscall(
    "statx",
    folder,
    pathArgument(path),
    flags,
    STATX_TYPE_LINKS_AND_INODE,
    statusBuffer,
  );
  if (result < 0) return result;
  const type = TYPES[statusBuffer.readUInt16LE(STATX.mode) >> 12] ?? "other";
  const links = statusBuffer.readUInt32LE(STATX.links);
  if (type === "folder" || type === "link" || (type === "file" && links === 1)) return { type, links };
  // The same number that `fs.statSync` gives as `dev`.
  const major = BigInt(statusBuffer.readUInt32LE(STATX.major));
  const minor = BigInt(statusBuffer.readUInt32LE(STATX.minor));
  const device =
    ((major & ~0xfffn) << 32n) | ((major & 0xfffn) << 8n) | ((minor & ~0xffn) << 12n) | (minor & 0xffn);
  return { type, links, identity: `${device}:${statusBuffer.readBigUInt64LE(STATX.inode)}` };
}

/** The status of a path, or minus the errno. */
export function statusOfPath(path: string, follow: boolean): FileStatus | number {
  return statusAt(AT.CWD, path, follow ? 0 : AT.NO_FOLLOW);
}

export function statusOf(descriptor: number): FileStatus | number {
  return statusAt(descriptor, "", AT.EMPTY_PATH);
}

/** A link's text, or minus the errno. */
export function readLink(path: string): string | number {
  const length = syscall("readlinkat", AT.CWD, pathArgument(path), linkBuffer, linkBuffer.length);
  return length < 0 ? length : decodeBytes(linkBuffer, 0, length);
}

/** A handle that names a file without opening it. */
export function pin(path: string, follow: boolean): number {
  const flags = OPEN.PATH | OPEN.CLOSE_ON_EXEC | (follow ? 0 : OPEN.NO_FOLLOW);
  return syscall("openat", AT.CWD, pathArgument(path), flags);
}

/** Pins exactly this path: it fails if a link has taken the place of any folder on the way. */
export function pinExactly(path: string): number {
  const how = words(OPEN.PATH | OPEN.NO_FOLLOW | OPEN.CLOSE_ON_EXEC, 0, RESOLVE.NO_SYMLINKS);
  return syscall("openat2", AT.CWD, pathArgument(path), how, how.length);
}

export function ownDescriptorPath(descriptor: number): string {
  return `/proc/self/fd/${descriptor}`;
}

export function close(descriptor: number): void {
  syscall("close", descriptor);
}
