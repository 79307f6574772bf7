import { O_ACCMODE, O_PATH } from "../constants";
import { fieldOf, listProcNumbers, readProcLink, readProcText } from "./read";

export type OpenMode = "read" | "write" | "read-write" | "path";

export interface OpenFile {
  fd: number;
  /** A path, or the kernel's name for something else, such as `pipe:[812]`. */
  target: string;
  mode: OpenMode;
  socketInode?: number;
}

const ACCESS_MODES: OpenMode[] = ["read", "write", "read-write"];
const SOCKET = /^socket:\[(\d+)\]$/;

export function readOpenFile(pid: number, fd: number): OpenFile | undefined {
  const target = readProcLink(`${pid}/fd/${fd}`);
  const flags = fieldOf(readProcText(`${pid}/fdinfo/${fd}`) ?? "", "flags");
  if (target === undefined || flags === undefined) return undefined;

  const file: OpenFile = { fd, target, mode: modeOf(parseInt(flags, 8)) };
  const inode = SOCKET.exec(target)?.[1];
  if (inode) file.socketInode = Number(inode);
  return file;
}

export function readOpenFiles(pid: number): OpenFile[] {
  const descriptors = listProcNumbers(`${pid}/fd`).sort((a, b) => a - b);
  return descriptors.flatMap((fd) => readOpenFile(pid, fd) ?? []);
}

/** Cheaper than `readOpenFiles`, since it reads no modes. `files` includes the sockets. */
export function countOpenFiles(pid: number): { files: number; sockets: number } {
  const descriptors = listProcNumbers(`${pid}/fd`);
  const sockets = descriptors.filter((fd) => SOCKET.test(readProcLink(`${pid}/fd/${fd}`) ?? ""));
  return { files: descriptors.length, sockets: sockets.length };
}

function modeOf(flags: number): OpenMode {
  if (flags & O_PATH) return "path";
  // Linux's fourth access mode needs both permissions, and is used for ioctl.
  return ACCESS_MODES[flags & O_ACCMODE] ?? "read-write";
}
