import { dirname } from "node:path";
import { placeholderFile } from "@/collectors/linux/built-files";
import { AT_FDCWD, ERRNO, MAXSYMLINKS } from "@/collectors/linux/constants";
import { readLink, statusOfPath, type FileStatus } from "@/collectors/linux/files";
import { innermostId } from "@/collectors/linux/proc/ids";
import { isWithin } from "@/lib/text/path-map";
import type { Thread } from "../job-thread";
import type { ProcessTable } from "../processes";

/** `entry` is the name itself, as `unlink` and `rename` mean it: not even a trailing slash follows a link. */
export type Lookup = "follow" | "no-follow" | "entry";

export interface Reached {
  /** The real path as the job sees it. */
  path: string;
  /** A path by which the gate reaches the same file. */
  handle: string;
  /** The status, or minus the errno that the lookup ended in. */
  status: FileStatus | number;
  /** `handle` is a descriptor's link in `/proc`, to be followed. */
  viaDescriptor?: boolean;
  /** A pipe, socket or memory file: it has no path for a policy to judge. */
  anonymous?: boolean;
  /** It belongs to a process outside the job. */
  foreign?: boolean;
  /** A folder on the way to it is missing, so it cannot be made either. */
  isOrphan?: boolean;
}

const MAX_CACHED_FOLDERS = 4096;
const DELETED = " (deleted)";
const PROCESS_ENTRY = /^\/proc\/(self|\d+)(?:\/task\/\d+)?\/(.+)$/;
const MAGIC_LINK = /^(cwd|root|exe|(fd|map_files|ns)\/[^/]+)$/;
const PRIVATE_ENTRY = /^(environ|mem|(fd|map_files)\/[^/]+)$/;
/** The folders in which some entries may be the job's own and others the host's. */
const JUNCTIONS: ReadonlySet<string> = new Set(["/", "/tmp", "/var", "/var/tmp"]);
/** Above scratch, a job with a /tmp of its own sees only a skeleton there, and is judged by the host's files. */
const IN_TEMPORARY = /^(\/var)?\/tmp\//;
const FOLDER: FileStatus = { type: "folder", links: 1 };
const ROOT: Reached = { path: "/", handle: "/", status: FOLDER };

const join = (folder: string, name: string): string => (folder === "/" ? `/${name}` : `${folder}/${name}`);
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";

/** The folder that holds a file, reached by the same route as the file. */
export function folderOf({ path, handle }: Reached): Reached {
  return { path: dirname(path), handle: `${dirname(handle)}/.`, status: FOLDER };
}

export function exists(reached: Reached): boolean {
  return typeof reached.status !== "number";
}

export function typeOf(reached: Reached): FileStatus["type"] | undefined {
  return typeof reached.status === "number" ? undefined : reached.status.type;
}

/** Finds the file that a call will reach, the way the kernel will for that thread. */
export class PathResolver {
  /** Real folders by the path that led to them. Only a removal or a move can make one wrong. */
  private readonly folders = new Map<string, string>();
  private readonly changing = new Set<Thread>();

  constructor(
    private readonly table: ProcessTable,
    private readonly namespaces: boolean,
    readonly hostPath: (path: string) => string = (path) => path,
    /** The host's folder below which the job's own /tmp lies. */
    private readonly temporaryRoot?: string,
  ) {}

  /** The thread's call may move or remove a folder or link, so nothing is remembered until it is over. */
  beginChange(thread: Thread): void {
    this.changing.add(thread);
    thread.onceOver(() => this.changing.delete(thread));
    this.forget();
  }

  forget(): void {
    this.folders.clear();
  }

  /** The file behind a descriptor of the thread, or its working folder. Else minus the errno. */
  descriptor(thread: Thread, descriptor: number): Reached | number {
    const name = descriptor === AT_FDCWD ? "cwd" : `fd/${descriptor}`;
    const reached = this.throughMagicLink(`/proc/self/${name}`, `/proc/${thread.tid}/${name}`);
    return reached.status === -ERRNO.ENOENT
      ? -ERRNO.EBADF
      : exists(reached)
        ? reached
        : Number(reached.status);
  }

  /** `confined` makes the starting folder the root, as `RESOLVE_IN_ROOT` does. */
  resolve(thread: Thread, folder: number, text: string, lookup: Lookup, confined = false): Reached | number {
    const isAbsolute = text.startsWith("/") && !confined;
    const leafAt = text.lastIndexOf("/") + 1;
    const leaf = text.slice(leafAt);
    let key: string | undefined;
    if (!confined && leaf !== "" && leaf !== "." && leaf !== "..") {
      const link = `/proc/${thread.tid}/${folder === AT_FDCWD ? "cwd" : `fd/${folder}`}`;
      key = isAbsolute ? text.slice(0, leafAt) : `${readLink(link)}\0${text.slice(0, leafAt)}`;
      const parent = this.folders.get(key);
      if (parent !== undefined) {
        const path = join(parent, leaf);
        const handle = this.hostPath(path);
        const status = statusOfPath(handle, false);
        const isSettled = typeof status === "number" ? status === -ERRNO.ENOENT : status.type !== "link";
        if (isSettled) return { path, handle, status };
      }
    }

    const start = isAbsolute ? ROOT : this.descriptor(thread, folder);
    if (typeof start === "number") return start;
    const root = confined ? start : ROOT;
    const walk: Walk = { thread, root, links: 0, repeatable: true };
    if (key === undefined) {
      const trimmed = lookup === "entry" ? text.replace(/(?<=[^/])\/+$/, "") : text;
      return this.walk(walk, start, trimmed, lookup === "follow");
    }
    const parent = this.walk(walk, start, text.slice(0, leafAt), true);
    if (walk.repeatable && typeOf(parent) === "folder" && this.changing.size === 0)
      this.remember(key, parent.path);
    return this.walk(walk, parent, leaf, lookup === "follow");
  }

  private remember(key: string, folder: string): void {
    if (isWithin(folder, "/proc") || (this.namespaces && isWithin(folder, "/dev"))) return;
    if (this.folders.size >= MAX_CACHED_FOLDERS) this.forget();
    this.folders.set(key, folder);
  }

  private walk(walk: Walk, start: Reached, text: string, followLast: boolean): Reached {
    let here = text.startsWith("/") ? walk.root : start;
    const names = text.split("/");
    for (const [index, name] of names.entries()) {
      if (here.foreign) break;
      const isFolder = typeOf(here) === "folder";
      if (!isFolder && exists(here)) here = { path: here.path, handle: here.handle, status: -ERRNO.ENOTDIR };
      if (name === "" || name === ".") continue;
      if (name === "..") here = here.path === walk.root.path ? here : this.up(walk, here);
      else if (!isFolder) here = { ...here, path: join(here.path, name), isOrphan: true };
      else here = this.down(walk, here, name, followLast || index < names.length - 1);
    }
    return here;
  }

  private up(walk: Walk, here: Reached): Reached {
    const path = parentOf(here.path);
    if (!exists(here)) return { ...here, path, isOrphan: true };
    const isPlain =
      here.handle === this.hostPath(here.path) ||
      isWithin(path, "/proc") ||
      JUNCTIONS.has(path) ||
      IN_TEMPORARY.test(path);
    return { path, handle: isPlain ? this.handleOf(walk, path) : `${here.handle}/..`, status: FOLDER };
  }

  private down(walk: Walk, here: Reached, name: string, follow: boolean): Reached {
    const inProc = here.path === "/proc";
    if (inProc) walk.repeatable = false;
    if (inProc && name === "thread-self")
      return this.walk(walk, here, `self/task/${this.idOf(walk.thread)}`, true);
    const isSelf = inProc && (name === "self" || name === String(this.processIdOf(walk.thread)));
    const path = isSelf ? "/proc/self" : join(here.path, name);
    const handle = inProc || JUNCTIONS.has(here.path) ? this.handleOf(walk, path) : join(here.handle, name);

    const status = statusOfPath(handle, false);
    const [, owner, entry = ""] = (path.startsWith("/proc/") && PROCESS_ENTRY.exec(path)) || [];
    if (
      PRIVATE_ENTRY.test(entry) &&
      owner !== "self" &&
      !this.namespaces &&
      !this.table.includes(Number(owner))
    ) {
      return { path, handle, status, foreign: true };
    }
    if (typeof status === "number" || status.type !== "link" || !follow) return { path, handle, status };
    if (++walk.links > MAXSYMLINKS) return { path, handle, status: -ERRNO.ELOOP };
    if (MAGIC_LINK.test(entry)) return this.throughMagicLink(path, handle);
    const target = readLink(handle);
    // This link is the placeholder for a blocked file. Do not follow it, so that the blocked path is judged.
    if (this.namespaces && target === placeholderFile()) return { path, handle, status };
    return typeof target === "number"
      ? { path, handle, status: target }
      : this.walk(walk, here, target, true);
  }

  /** The handle stays the link, which leads there even past a folder that the job has made unsearchable. */
  private throughMagicLink(path: string, handle: string): Reached {
    const target = readLink(handle);
    const status = typeof target === "number" ? target : statusOfPath(handle, true);
    if (typeof target === "number" || typeof status === "number") return { path, handle, status };
    if (!target.startsWith("/") || (target.startsWith("/memfd:") && status.links === 0)) {
      return { path, handle, status, viaDescriptor: true, anonymous: true };
    }
    const isDeleted = status.links === 0 && target.endsWith(DELETED);
    const real = isDeleted ? target.slice(0, -DELETED.length) : target;
    const { temporaryRoot } = this;
    return {
      // What the gate opened for the job, it opened by the host's path.
      path: temporaryRoot && real.startsWith(`${temporaryRoot}/`) ? real.slice(temporaryRoot.length) : real,
      handle,
      status,
      viaDescriptor: true,
    };
  }

  /** The job's folders are the host's, but for its own `/proc`, `/dev` and temporary folders when it has namespaces. */
  private handleOf({ thread }: Walk, path: string): string {
    const named = isWithin(path, "/proc/self")
      ? path.replace("self", String(this.processIdOf(thread)))
      : path;
    const isPrivate = this.namespaces && (isWithin(path, "/proc") || isWithin(path, "/dev"));
    return isPrivate ? `/proc/${thread.tid}/root${named}` : this.hostPath(named);
  }

  private idOf(thread: Thread): number {
    return this.namespaces ? innermostId(thread.tid) : thread.tid;
  }

  private processIdOf({ process, tid }: Thread): number {
    if (!process) return tid;
    return this.namespaces ? (process.innerPid ??= innermostId(process.pid)) : process.pid;
  }
}

interface Walk {
  thread: Thread;
  root: Reached;
  links: number;
  /** False once it has gone through `/proc`, where the same text leads each process somewhere else. */
  repeatable: boolean;
}
