import { placeholderFile } from "@/collectors/linux/built-files";
import { AT_FDCWD, ERRNO, MAXSYMLINKS } from "@/collectors/linux/constants";
import { readLink, statusOfPath, type FileStatus } from "@/collectors/linux/files";
import { innermostId } from "@/collectors/linux/proc/ids";
import type { Shape, Shapes } from "@/lib/policy/engine/shapes";
import { isWithin } from "@/lib/text/path-map";
import type { Thread } from "../job-thread";
import type { ProcessTable } from "../processes";
import { FolderCache, type Folder } from "./folders";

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
  /** A folder that is still held, though another may now have its path. */
  isRemoved?: boolean;
  /** Where the policy's decisions on paths like this one are kept, if they can be. */
  shape?: Shape;
  /** The path as the job wrote it. */
  requested?: string;
  /** The same text leads every process here, when it follows links. */
  isRepeatable?: boolean;
}

const MAX_KEPT_FILES = 4096;
const DELETED = " (deleted)";
const PROCESS_ENTRY = /^\/proc\/(self|\d+)(?:\/task\/\d+)?\/(.+)$/;
const MAGIC_LINK = /^(cwd|root|exe|(fd|map_files|ns)\/[^/]+)$/;
const PRIVATE_ENTRY = /^(environ|mem|(fd|map_files)\/[^/]+)$/;
/** The folders in which some entries may be the job's own and others the host's. */
const JUNCTIONS: ReadonlySet<string> = new Set(["/", "/tmp", "/var", "/var/tmp"]);
/** Above scratch, a job with a /tmp of its own sees only a skeleton there, and is judged by the host's files. */
const IN_TEMPORARY = /^(\/var)?\/tmp\//;
const FOLDER: FileStatus = { type: "folder", links: 1, identity: undefined };
const UNEXAMINED: FileStatus = { type: "file", links: 1, identity: undefined };
const ROOT: Reached = { path: "/", handle: "/", status: FOLDER };

const join = (folder: string, name: string): string => (folder === "/" ? `/${name}` : `${folder}/${name}`);
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";

/** With every field spelt out, so that all of these have one layout, which keeps the hottest code fast. */
function plain(
  path: string,
  handle: string,
  status: Reached["status"],
  shape?: Shape,
  requested?: string,
): Reached {
  return {
    path,
    handle,
    status,
    viaDescriptor: false,
    anonymous: false,
    foreign: false,
    isOrphan: false,
    shape,
    requested,
    isRepeatable: false,
  };
}

/** The folder that holds a file, reached by the same route as the file. */
export function folderOf({ path, handle }: Reached): Reached {
  return plain(parentOf(path), `${parentOf(handle)}/.`, FOLDER);
}

export function exists(reached: Reached): boolean {
  return typeof reached.status !== "number";
}

export function typeOf(reached: Reached): FileStatus["type"] | undefined {
  return typeof reached.status === "number" ? undefined : reached.status.type;
}

/** Finds the file that a call will reach, the way the kernel will for that thread. */
export class PathResolver {
  readonly folders: FolderCache;
  /** The system's own files, by the absolute path that the job opened them by. Every program asks for the same few. */
  private readonly kept = new Map<string, Reached>();
  private readonly changing = new Set<Thread>();

  constructor(
    private readonly table: ProcessTable,
    private readonly namespaces: boolean,
    private readonly shapes: () => Shapes,
    readonly hostPath: (path: string) => string,
    /** The host's folder below which the job's own /tmp lies. */
    private readonly temporaryRoot?: string,
  ) {
    const pathOf = (thread: Thread, descriptor: number): string | undefined => {
      const held = this.descriptor(thread, descriptor);
      const isThere =
        typeof held !== "number" && typeOf(held) === "folder" && !held.isRemoved && !held.anonymous;
      return isThere ? held.path : undefined;
    };
    const isJunction = (path: string): boolean => JUNCTIONS.has(path);
    this.folders = new FolderCache({ shapes, hostPath, pathOf, isJunction, namespaces });
  }

  /** The thread's call may move or remove a folder or link, so nothing is remembered until it is over. */
  beginChange(thread: Thread): void {
    this.changing.add(thread);
    thread.onceOver(() => this.changing.delete(thread));
    this.forget();
  }

  forget(): void {
    this.folders.forget();
    this.kept.clear();
  }

  /** For a file that the job cannot change. It is not looked up again until `forget`. */
  keep(reached: Reached): void {
    const { requested } = reached;
    if (!reached.isRepeatable || !requested?.startsWith("/") || this.kept.size >= MAX_KEPT_FILES) return;
    // The folder that is missing could be one that the job may make.
    if (reached.isOrphan && requested.includes("..")) return;
    reached.isRepeatable = false;
    this.kept.set(requested, reached);
  }

  /** The file behind a descriptor, from its link alone: nothing is known of its type or its other names. */
  descriptorByName(thread: Thread, descriptor: number): Reached | undefined {
    const link = this.folders.linkOf(thread, descriptor);
    if (typeof link === "number" || !link.startsWith("/") || link.endsWith(DELETED)) return undefined;
    const path = this.jobsPath(link);
    const leafAt = path.lastIndexOf("/") + 1;
    const shape = this.folders.shapeAt(path.slice(0, leafAt - 1))?.child(path.slice(leafAt));
    return shape && plain(path, link, UNEXAMINED, shape);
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
    const kept = isAbsolute && lookup === "follow" ? this.kept.get(text) : undefined;
    if (kept) return kept;
    const leafAt = text.lastIndexOf("/") + 1;
    const [route, leaf] = [text.slice(0, leafAt), text.slice(leafAt)];
    const hasLeaf = !confined && leaf !== "" && leaf !== "." && leaf !== "..";
    const mayRemember = hasLeaf && this.changing.size === 0;
    const base = mayRemember
      ? isAbsolute
        ? this.folders.at("/")
        : this.folders.start(thread, folder)
      : undefined;
    const known = base && this.folders.follow(base, route);
    const settled = known && this.inFolder(known, leaf, text, lookup);
    if (settled) return settled;

    const start = isAbsolute ? ROOT : this.descriptor(thread, folder);
    if (typeof start === "number") return start;
    const walk: Walk = { thread, root: confined ? start : ROOT, links: 0, repeatable: true };
    const trimmed = lookup === "entry" ? text.replace(/(?<=[^/])\/+$/, "") : text;
    const parent = hasLeaf ? this.walk(walk, start, route, true) : start;
    if (base?.path === start.path && walk.repeatable && typeOf(parent) === "folder")
      this.folders.learn(base, route, parent.path);
    const found = this.walk(walk, parent, hasLeaf ? leaf : trimmed, lookup === "follow");
    const isPlain = walk.repeatable && !found.viaDescriptor && !found.foreign;
    const reached = plain(
      found.path,
      found.handle,
      found.status,
      isPlain ? this.shapes().of(found.path) : undefined,
      text,
    );
    reached.viaDescriptor = found.viaDescriptor === true;
    reached.anonymous = found.anonymous === true;
    reached.foreign = found.foreign === true;
    reached.isOrphan = found.isOrphan === true;
    reached.isRepeatable = isPlain && lookup === "follow" && !confined;
    return reached;
  }

  /** Undefined when the entry is a link to be followed, or could not be looked up. */
  private inFolder(folder: Folder, leaf: string, text: string, lookup: Lookup): Reached | undefined {
    const path = folder.prefix + leaf;
    const handle = folder.isJunction
      ? this.hostPath(path)
      : folder.handlePrefix === folder.prefix
        ? path
        : folder.handlePrefix + leaf;
    const status = statusOfPath(handle, false);
    if (typeof status === "number" ? status !== -ERRNO.ENOENT : status.type === "link" && lookup === "follow")
      return undefined;
    const reached = plain(path, handle, status, folder.shape?.child(leaf), text);
    reached.isRepeatable = lookup === "follow";
    return reached;
  }

  /** What the gate opened for the job, it opened by the host's path. */
  private jobsPath(real: string): string {
    const { temporaryRoot } = this;
    const isTemporary =
      temporaryRoot !== undefined && real.startsWith(temporaryRoot) && real[temporaryRoot.length] === "/";
    return isTemporary ? real.slice(temporaryRoot.length) : real;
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
      else if (here.isRemoved)
        here = { path: join(here.path, name), handle: here.handle, status: -ERRNO.ENOENT, isOrphan: true };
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
    return {
      path: this.jobsPath(real),
      handle,
      status,
      viaDescriptor: true,
      isRemoved: isDeleted && status.type === "folder",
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
