import { AT_FDCWD } from "@/collectors/linux/constants";
import { close, pin, readLink, statusOfPath } from "@/collectors/linux/files";
import type { Shape, Shapes } from "@/lib/policy/engine/shapes";
import { isWithin } from "@/lib/text/path-map";
import type { Thread } from "../job-thread";
import { PerThread } from "../per-thread";

const MAX_FOLDERS = 4096;
const MAX_NEW_FOLDERS = 32;
const MAX_PINNED_TABLES = 32;

/** A real folder that the gate reaches by a plain path. */
export class Folder {
  /** By the text that leads from here to each, which ends in a slash. */
  readonly routes = new Map<string, Folder>();
  /** What the paths of its entries begin with, for the job and for the gate. */
  readonly prefix: string;
  readonly handlePrefix: string;

  /** In a `junction` some entries may be the job's own and others the host's. */
  constructor(
    readonly path: string,
    handle: string,
    readonly shape: Shape | undefined,
    readonly isJunction: boolean,
  ) {
    this.prefix = path === "/" ? path : `${path}/`;
    this.handlePrefix = handle === path ? this.prefix : `${handle}/`;
  }
}

interface Surroundings {
  shapes(): Shapes;
  hostPath(path: string): string;
  isJunction(path: string): boolean;
  /** The real path of a folder that the thread holds, unless that is gone. */
  pathOf(thread: Thread, descriptor: number): string | undefined;
  /** The job has a /dev of its own. */
  namespaces: boolean;
}

/** The folders that the job's paths have led to lately. Only a removal or a move can make one wrong. */
export class FolderCache {
  /** Null where the working folder is not a plain one. */
  readonly working = new PerThread((thread) => this.heldBy(thread, AT_FDCWD) ?? null);
  private readonly byPath = new Map<string, Folder>();
  /** By what a descriptor's link in /proc says. */
  private readonly byLink = new Map<string, Folder>();
  /** Each is a thread's /proc/TID/fd, from which a link is read in half the time. */
  private readonly tables = new Map<Thread, number>();
  private latest: { path: string; shape: Shape | undefined } | undefined;
  private size = 0;

  constructor(private readonly around: Surroundings) {}

  forget(): void {
    this.byPath.clear();
    this.byLink.clear();
    this.working.forget();
    this.latest = undefined;
    this.size = 0;
  }

  closeTables(): void {
    this.tables.forEach((table) => close(table));
    this.tables.clear();
  }

  /** Undefined in /proc, and in a /dev that is not the gate's. */
  at(path: string, shape?: Shape): Folder | undefined {
    const { around } = this;
    let folder = this.byPath.get(path);
    if (folder || isWithin(path, "/proc") || (around.namespaces && isWithin(path, "/dev"))) return folder;
    if (++this.size > MAX_FOLDERS) this.forget();
    folder = new Folder(
      path,
      around.hostPath(path),
      shape ?? around.shapes().of(path),
      around.isJunction(path),
    );
    this.byPath.set(path, folder);
    return folder;
  }

  /** The same folder is asked for many times in a row, as when a program sets one file's owner, mode and times. */
  shapeAt(path: string): Shape | undefined {
    if (this.latest?.path !== path) this.latest = { path, shape: this.around.shapes().of(path || "/") };
    return this.latest.shape;
  }

  /** Where a relative path starts. */
  start(thread: Thread, descriptor: number): Folder | undefined {
    if (descriptor === AT_FDCWD) return this.working.of(thread) ?? undefined;
    const link = this.linkOf(thread, descriptor);
    if (typeof link === "number") return undefined;
    const known = this.byLink.get(link) ?? this.byPath.get(link);
    const folder = known ?? this.heldBy(thread, descriptor);
    // Compared, because another thread may have swapped the descriptor between the two looks at it.
    if (!known && folder && link.endsWith(folder.path)) this.byLink.set(link, folder);
    return folder;
  }

  /** Follows a route that is known, or that only adds plain folders to one that is. */
  follow(start: Folder, route: string, depth = 0): Folder | undefined {
    const known = route === "" ? start : start.routes.get(route);
    if (known || depth > MAX_NEW_FOLDERS) return known;
    if (route === "/") return start;
    const nameAt = route.lastIndexOf("/", route.length - 2) + 1;
    const name = route.slice(nameAt, -1);
    const parent = name === ".." ? undefined : this.follow(start, route.slice(0, nameAt), depth + 1);
    if (!parent || name === "" || name === ".") return parent;
    const path = parent.prefix + name;
    const status = statusOfPath(
      parent.isJunction ? this.around.hostPath(path) : parent.handlePrefix + name,
      false,
    );
    if (typeof status === "number" || status.type !== "folder") return undefined;
    return this.learn(start, route, path, parent.shape?.child(name));
  }

  learn(start: Folder, route: string, path: string, shape?: Shape): Folder | undefined {
    const folder = this.at(path, shape);
    if (folder && ++this.size <= MAX_FOLDERS) start.routes.set(route, folder);
    else if (folder) this.forget();
    return folder;
  }

  /** The text of a descriptor's link, or minus the errno. */
  linkOf(thread: Thread, descriptor: number): string | number {
    let table = this.tables.get(thread);
    if (table === undefined) {
      if (this.tables.size >= MAX_PINNED_TABLES) this.closeTables();
      table = pin(`/proc/${thread.tid}/fd`, true);
      if (table < 0) return table;
      this.tables.set(thread, table);
    }
    return readLink(String(descriptor), table);
  }

  private heldBy(thread: Thread, descriptor: number): Folder | undefined {
    const path = this.around.pathOf(thread, descriptor);
    return path === undefined ? undefined : this.at(path);
  }
}
