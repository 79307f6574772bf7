import { constants } from "node:fs";
import { decodeBytes, encodeBytes, hasRawBytes } from "./byte-strings";
import {
  AT_EMPTY_PATH,
  AT_FDCWD,
  AT_SYMLINK_NOFOLLOW,
  O_CLOEXEC,
  O_NOCTTY,
  O_NOFOLLOW,
  O_NONBLOCK,
  O_PATH,
  OPEN_HOW,
  PATH_MAX,
  RESOLVE_NO_SYMLINKS,
} from "./constants";
import { addressOf, boundCall, syscall } from "./libc";

export type FileType = "file" | "folder" | "link" | "socket" | "pipe" | "other";

export interface FileStatus {
  type: FileType;
  links: number;
  /** Device and inode. Left out for the commonest case, a plain file with one name. */
  identity?: string;
}

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK, S_IFSOCK, S_IFIFO } = constants;
const TYPES = new Map<number, FileType>([
  [S_IFREG, "file"],
  [S_IFDIR, "folder"],
  [S_IFLNK, "link"],
  [S_IFSOCK, "socket"],
  [S_IFIFO, "pipe"],
]);
const STATX = { size: 256, links: 16, mode: 28, inode: 32, major: 136, minor: 140 } as const;
const STATX_TYPE = 0x1;
const STATX_NLINK = 0x4;
const STATX_INO = 0x100;
const ELF_MAGIC = "\x7fELF";

// Reused, because these run once for every call the job makes.
const pathBuffer = Buffer.alloc(PATH_MAX * 4);
const statusBuffer = Buffer.alloc(STATX.size);
const linkBuffer = Buffer.alloc(PATH_MAX);
const howBuffer = Buffer.from(new ArrayBuffer(OPEN_HOW.size));
const how = new Int32Array(howBuffer.buffer);
const addressIn = (buffer: Buffer): number => Number(addressOf(buffer));
const [pathAt, statusBufferAt] = [addressIn(pathBuffer), addressIn(statusBuffer)];
const [linkAt, howAt] = [addressIn(linkBuffer), addressIn(howBuffer)];
const [statx, readlinkat, openat2] = [boundCall("statx"), boundCall("readlinkat"), boundCall("openat2")];
const [openat, read, closeCall] = [boundCall("openat"), boundCall("read"), boundCall("close")];

/** The address of a path's bytes, until the next path. One that is too long is cut, and stays too long for the kernel. */
export function pathArgument(path: string): number {
  const kept = path.length > PATH_MAX ? path.slice(0, PATH_MAX + 1) : path;
  pathBuffer[hasRawBytes(kept) ? encodeBytes(kept).copy(pathBuffer) : pathBuffer.write(kept)] = 0;
  return pathAt;
}

function statusAt(folder: number, path: string, flags: number): FileStatus | number {
  const result = statx(
    folder,
    pathArgument(path),
    flags,
    STATX_TYPE | STATX_NLINK | STATX_INO,
    statusBufferAt,
  );
  if (result < 0) return result;
  const type = TYPES.get(statusBuffer.readUInt16LE(STATX.mode) & S_IFMT) ?? "other";
  const links = statusBuffer.readUInt32LE(STATX.links);
  if (type === "folder" || type === "link" || (type === "file" && links === 1))
    return { type, links, identity: undefined };
  // The same number that `fs.statSync` gives as `dev`.
  const major = BigInt(statusBuffer.readUInt32LE(STATX.major));
  const minor = BigInt(statusBuffer.readUInt32LE(STATX.minor));
  const device =
    ((major & ~0xfffn) << 32n) | ((major & 0xfffn) << 8n) | ((minor & ~0xffn) << 12n) | (minor & 0xffn);
  return { type, links, identity: `${device}:${statusBuffer.readBigUInt64LE(STATX.inode)}` };
}

/** The status of a path, or minus the errno. */
export function statusOfPath(path: string, follow: boolean): FileStatus | number {
  return statusAt(AT_FDCWD, path, follow ? 0 : AT_SYMLINK_NOFOLLOW);
}

export function statusOf(descriptor: number): FileStatus | number {
  return statusAt(descriptor, "", AT_EMPTY_PATH);
}

/** A link's text, or minus the errno. */
export function readLink(path: string, folder = AT_FDCWD): string | number {
  const length = readlinkat(folder, pathArgument(path), linkAt, PATH_MAX);
  return length < 0 ? length : decodeBytes(linkBuffer, 0, length);
}

/** An O_PATH descriptor, which refers to a file without opening its content. */
export function pin(path: string, follow: boolean): number {
  const flags = O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW);
  return syscall("openat", AT_FDCWD, pathArgument(path), flags);
}

/** Opens exactly this path: it fails if a link has taken the place of any folder on the way. */
export function openExactly(path: string, flags: number, mode: number, folder = AT_FDCWD): number {
  how[OPEN_HOW.flags / 4] = flags;
  how[OPEN_HOW.mode / 4] = mode;
  how[OPEN_HOW.resolve / 4] = RESOLVE_NO_SYMLINKS;
  return openat2(folder, pathArgument(path), howAt, OPEN_HOW.size);
}

export function pinExactly(path: string, folder = AT_FDCWD): number {
  return openExactly(path, O_PATH | O_NOFOLLOW | O_CLOEXEC, 0, folder);
}

/** Reads the start of a file into `linkBuffer`, in far less time than `node:fs` takes. Gives the length. */
function readStart(path: string, most: number): number {
  const file = openat(AT_FDCWD, pathArgument(path), O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0) return file;
  const length = read(file, linkAt, most);
  close(file);
  return length;
}

/** The text of a file, or of its first `most` bytes. Undefined when it cannot be read, or is longer than a page. */
export function readBriefly(path: string, most = linkBuffer.length): string | undefined {
  const length = readStart(path, most);
  return length < 0 || length === linkBuffer.length ? undefined : linkBuffer.toString("utf8", 0, length);
}

/** Whether this is an ELF file that may be executed, which an exec rarely fails on. */
export function isExecutableBinary(path: string): boolean {
  if (syscall("faccessat", AT_FDCWD, pathArgument(path), constants.X_OK) < 0) return false;
  return linkBuffer.toString("latin1", 0, Math.max(readStart(path, ELF_MAGIC.length), 0)) === ELF_MAGIC;
}

export function ownDescriptorPath(descriptor: number): string {
  return `/proc/self/fd/${descriptor}`;
}

export function close(descriptor: number): void {
  closeCall(descriptor, 0, 0);
}
