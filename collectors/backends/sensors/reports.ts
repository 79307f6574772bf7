// Puts the lines of program.ts together again. A path or a command line comes in pieces, ahead of the line that uses it.
import { decodeBytes, decodeLatin1 } from "@/collectors/linux/byte-strings";
import type { Endpoint } from "@/collectors/linux/socket-address";
import type { WriteOp } from "@/lib/policy/attempt";
import { FOLDER_LIFETIME_NS } from "./program";

export interface Line {
  tag: string;
  /** Nanoseconds. Lines from different processors arrive out of order. */
  time: number;
  tid: number;
  /** One character for each byte. */
  rest: string;
}

type Facts =
  | {
      type: "enter";
      startNs: number;
      uid: number;
      cgroup: string;
      environment: string[];
      argv: string[];
      folder?: string;
      /** The paths of its standard output and error. */
      outputs: string[];
    }
  | { type: "fork"; child: number; startNs: number }
  | { type: "exec"; program: string; argv: string[]; requested: string }
  | { type: "exit"; status: number }
  | { type: "open"; path: string; inode: string; isWrite: boolean; isFolder: boolean }
  | { type: "change"; op: WriteOp; path: string; from?: string }
  | ({ type: "connect" | "send" | "listen" | "bind"; socket: string } & Endpoint)
  | { type: "dialled"; socket: string; succeeded: boolean }
  | { type: "unix"; path: string; isOwn: boolean }
  /** Its path lies too deep, or pieces of it were dropped. */
  | { type: "unreadable" };

/** `job` is the key that the program keeps for the process's job. */
export type Report = Facts & { job: string; pid: number };

interface Piece {
  bytes: Buffer;
  isLast: boolean;
}

/** What one thread has sent ahead. */
interface Pieces {
  names: Piece[];
  /** Two for each name, from the root down. */
  cgroups: Buffer[];
  argv: Buffer[];
  environment: Buffer[];
  paths: ({ path: string | undefined; dentry: string } | undefined)[];
}

const PIECE_TAGS = new Set(["name", "path", "cgroup", "argv", "environment"]);
const S_IFMT = 0o170000;
const S_IFDIR = 0o040000;
const UNREADABLE = { type: "unreadable" } as const;

export function parseLine(text: string): Line {
  const [[tag = "", time, tid], rest] = split(text, 3);
  return { tag, time: Number(time), tid: Number(tid), rest };
}

/** The first words, and then the rest as it is. */
function split(text: string, count: number): [words: string[], rest: string] {
  const words = text.split(" ", count);
  return [words, text.slice(words.reduce((length, word) => length + word.length + 1, 0))];
}

/** From the kernel's own form of a device number to the one that `stat` gives. */
function deviceOf(inKernel: number): number {
  const [major, minor] = [inKernel >>> 20, inKernel & 0xfffff];
  return (minor & 0xff) + major * 0x100 + (minor >>> 8) * 0x100000;
}

const stringsIn = (chunks: Buffer[] = []): string[] =>
  decodeBytes(Buffer.concat(chunks)).replace(/\0$/, "").split("\0");

/** A line has the number of bytes that are left of the text, and then some words that begin with those. */
function bytesIn(text: string): Piece {
  const [left, ...words] = text.split(" ");
  const all = Buffer.from(BigUint64Array.from(words, (word) => BigInt(`0x${word}`)).buffer);
  return { bytes: all.subarray(0, Number(left)), isLast: Number(left) <= all.length };
}

/** The last component comes first. The root is the empty string. */
function pathOf(pieces: Piece[]): string {
  const components = pieces.map(({ bytes, isLast }) => bytes.toString("latin1") + (isLast ? "/" : ""));
  return decodeLatin1(components.join("").split("/").reverse().join("/"));
}

function factsOf(tag: string, text: string, pieces: Pieces | undefined): Facts | undefined {
  const [first, second] = pieces?.paths ?? [];
  const [one = "", two = "", three = ""] = text.split(" ", 3);
  switch (tag) {
    case "enter": {
      const { cgroups = [], environment, argv, paths = [] } = pieces ?? {};
      const names = cgroups.flatMap((_, at) =>
        at % 2 ? [] : (stringsIn(cgroups.slice(at, at + 2))[0] ?? ""),
      );
      const start = { environment: stringsIn(environment), argv: stringsIn(argv), folder: second?.path };
      const outputs = paths.slice(2).flatMap((slot) => slot?.path ?? []);
      return {
        type: tag,
        startNs: Number(one),
        uid: Number(two),
        cgroup: `/${names.join("/")}`,
        ...start,
        outputs,
      };
    }
    case "fork":
      return { type: tag, child: Number(one), startNs: Number(two) };
    case "exec":
      if (!first?.path) return UNREADABLE;
      return {
        type: tag,
        program: first.path,
        argv: stringsIn(pieces?.argv),
        requested: decodeLatin1(text),
      };
    case "exit":
      return { type: tag, status: Number(one) };
    case "open": {
      const [[, , , inode], short] = split(text, 4);
      const path = short ? decodeLatin1(short) : first?.path;
      const isFolder = (Number(two) & S_IFMT) === S_IFDIR;
      if (path === undefined) return UNREADABLE;
      return {
        type: tag,
        path,
        inode: `${deviceOf(Number(three))}:${inode}`,
        isWrite: one !== "0",
        isFolder,
      };
    }
    case "change":
      // A stacked file system repeats a change on the layer below, for which no path is sent.
      if (first?.dentry !== two) return undefined;
      if (first.path === undefined) return UNREADABLE;
      return {
        type: tag,
        op: one as WriteOp,
        path: first.path,
        from: /^(rename|link)$/.test(one) ? second?.path : undefined,
      };
    case "connect":
    case "send":
    case "listen":
    case "bind":
      return { type: tag, socket: one, port: Number(two), address: three };
    case "dialled":
      return { type: tag, socket: one, succeeded: two !== "0" };
    case "unix":
      return first?.path ? { type: tag, path: first.path, isOwn: one !== "0" } : UNREADABLE;
  }
}

export class ReportAssembler {
  private readonly byThread = new Map<number, Pieces>();
  /** The folders that threads have lately sent, by thread and digest, oldest first. */
  private readonly folders = new Map<string, { path: string; time: number }>();

  /** Lines must come in the order of their times. Gives a report when a line completes one. */
  take(line: Line): Report | undefined {
    const { tag, tid } = line;
    let pieces = this.byThread.get(tid);
    if (PIECE_TAGS.has(tag)) {
      if (!pieces)
        this.byThread.set(tid, (pieces = { names: [], cgroups: [], argv: [], environment: [], paths: [] }));
      this.addPiece(pieces, line);
      return undefined;
    }
    // The end of a handshake interrupts whatever thread is running, which may be half way through its pieces.
    if (tag !== "dialled") this.byThread.delete(tid);
    const [[job = "", pid], text] = split(line.rest, 2);
    const facts = factsOf(tag, text, pieces);
    return facts && { ...facts, job, pid: Number(pid) };
  }

  private addPiece(pieces: Pieces, line: Line): void {
    const { tag, rest } = line;
    if (tag === "name") pieces.names.push(bytesIn(rest));
    else if (tag === "cgroup") pieces.cgroups.unshift(bytesIn(rest).bytes);
    else if (tag === "argv" || tag === "environment") pieces[tag].push(bytesIn(rest).bytes);
    else {
      const [slot, count, dentry = "", digest = "", isSent] = rest.split(" ");
      const names = pieces.names.splice(0);
      const isWhole = names.length === Number(count);
      const path = isWhole ? this.pathFrom(names, line, digest, isSent === "1") : undefined;
      pieces.paths[Number(slot)] = { path, dentry };
    }
  }

  /** With `isSent`, the names are only those of the last component. Undefined if its folder's lines were dropped. */
  private pathFrom(names: Piece[], { tid, time }: Line, digest: string, isSent: boolean): string | undefined {
    const entry = pathOf(names.splice(0, names.findIndex(({ isLast }) => isLast) + 1));
    const key = `${tid} ${digest}`;
    const folder = isSent ? this.folders.get(key)?.path : pathOf(names);
    if (folder === undefined) return undefined;
    if (!isSent && digest !== "0") this.keep(key, folder, time);
    return folder + entry || "/";
  }

  private keep(key: string, path: string, time: number): void {
    for (const [older, folder] of this.folders) {
      // The margin covers a probe that was held up between taking the digest and sending it.
      if (time - folder.time < 10 * FOLDER_LIFETIME_NS) break;
      this.folders.delete(older);
    }
    this.folders.set(key, { path, time });
  }
}
