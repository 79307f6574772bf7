// The kernel reads a call's path again after the gate has, and a second thread can change it in between.
// Landlock holds such a race to the folders that it grants, but it cannot leave out a name within one, nor
// grant one name alone. So the gate makes every call that writes, in a folder that it has pinned by its judged
// path. It does so on the host, where a rename between two of the job's mounts works too.
import { cString } from "@/collectors/linux/byte-strings";
import {
  __O_TMPFILE,
  ALLPERMS,
  AT_FDCWD,
  AT_SYMLINK_FOLLOW,
  ERRNO,
  F_SETFL,
  O_CLOEXEC,
  O_CREAT,
  O_EXCL,
  O_NOCTTY,
  O_NOFOLLOW,
  O_NONBLOCK,
  S_ISGID,
} from "@/collectors/linux/constants";
import { close, ownDescriptorPath } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { linkStatus } from "@/collectors/linux/origin";
import { isPrivateTemporary, ownFoldersOf, type RunContext } from "@/lib/policy/context";
import { componentsOf, lastComponent, outermostPaths, PathMap, PathSet } from "@/lib/text/path-map";
import { readUmask, Umasks } from "../calls/umask";
import type { Thread } from "../job-thread";
import { pinJudged } from "./pinned";
import { exists, folderOf, type Reached } from "./resolver";

export interface BrokerPlan {
  /** The folders that the kernel lets the job write in. */
  roots: string[];
  /** The folders that hold the other writable paths. The job reads those through the gate too. */
  places: string[];
}

/** The gate must never wait in an open, nor gain a controlling terminal by one. */
const ALWAYS = O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

/** Each method gives the call's result: a descriptor or zero, or else minus the errno. */
export class Broker {
  readonly umasks = new Umasks();
  private readonly roots = new PathMap<string>();
  private readonly outermost: PathSet;
  private readonly places: PathSet;
  private readonly projects: PathSet;
  private readonly ownUmask = readUmask("self");

  /** `hostPath` says where one of the job's paths really is. */
  constructor(
    { roots, places }: BrokerPlan,
    private readonly context: RunContext,
    private readonly hostPath: (path: string) => string,
  ) {
    const outermost = outermostPaths(roots);
    for (const root of outermost) this.roots.set(componentsOf(root), root);
    this.outermost = new PathSet(outermost);
    this.places = new PathSet(places);
    this.projects = new PathSet([context.scratch, ...ownFoldersOf(context)]);
  }

  /** Whether the kernel would refuse to read this, even where the policy lets the job write it. */
  isUngranted(path: string): boolean {
    return this.places.covers(path) && !this.outermost.covers(path);
  }

  /** A hard link outlives the run, so it may not cross grants: a later run could reach the file without its grant. */
  mayLink(from: string, to: string): boolean {
    const [one, other] = [from, to].map((path) =>
      this.projects.covers(path) || isPrivateTemporary(path, this.context)
        ? ""
        : this.roots.nearest(componentsOf(path)),
    );
    return one === other;
  }

  open(thread: Thread, target: Reached, flags: number, mode: number): number {
    const isUnnamed = (flags & __O_TMPFILE) !== 0;
    if (exists(target) && flags & O_CREAT && flags & O_EXCL) return -ERRNO.EEXIST;
    const make = (folder: number, name: Buffer, more: number): number =>
      this.withUmask(
        thread,
        mode,
        (bits) => syscall("openat", folder, name, flags | more | ALWAYS, bits),
        ownDescriptorPath,
      );
    let opened: number;
    if (exists(target)) {
      const again = (flags & ~(O_NOFOLLOW | O_CREAT)) | ALWAYS;
      opened = this.pinned(target, (file) =>
        isUnnamed
          ? make(file, cString("."), 0)
          : syscall("openat", AT_FDCWD, cString(ownDescriptorPath(file)), again),
      );
    } else if (flags & O_CREAT) opened = this.inFolder(target, (folder, name) => make(folder, name, O_EXCL));
    else return -ERRNO.ENOENT;
    if (opened >= 0 && !(flags & O_NONBLOCK)) syscall("fcntl", opened, F_SETFL, flags);
    return opened;
  }

  /** A folder, or with `mknodat` a pipe or an empty file. */
  make(thread: Thread, call: "mkdirat" | "mknodat", target: Reached, mode: number): number {
    return this.inFolder(target, (folder, name) =>
      this.withUmask(
        thread,
        mode,
        (bits) => syscall(call, folder, name, bits, 0),
        () => `${ownDescriptorPath(folder)}/${lastComponent(target.path)}`,
      ),
    );
  }

  symlink(text: string, target: Reached): number {
    return this.inFolder(target, (folder, name) => syscall("symlinkat", cString(text), folder, name));
  }

  link(from: Reached, to: Reached): number {
    return this.inFolder(to, (folder, name) =>
      from.viaDescriptor
        ? this.pinned(from, (file) =>
            syscall("linkat", AT_FDCWD, cString(ownDescriptorPath(file)), folder, name, AT_SYMLINK_FOLLOW),
          )
        : this.inFolder(from, (source, oldName) => syscall("linkat", source, oldName, folder, name, 0)),
    );
  }

  rename(from: Reached, to: Reached, flags: number): number {
    if (this.isFixed(from) || this.isFixed(to)) return -ERRNO.EBUSY;
    return this.inFolder(from, (source, name) =>
      this.inFolder(to, (destination, newName) =>
        syscall("renameat2", source, name, destination, newName, flags),
      ),
    );
  }

  remove(target: Reached, flags: number): number {
    return this.isFixed(target)
      ? -ERRNO.EBUSY
      : this.inFolder(target, (folder, name) => syscall("unlinkat", folder, name, flags));
  }

  /** The host's path comes first, since the job's own way there may be through a read-only mount. */
  pin(reached: Reached): number {
    const isHosts = !reached.viaDescriptor && !/^\/(dev|proc)(\/|$)/.test(reached.path);
    const real = this.hostPath(reached.path);
    const pinned = isHosts ? pinJudged({ ...reached, handle: real }, real) : -ERRNO.EACCES;
    return pinned === -ERRNO.EACCES ? pinJudged(reached, real) : pinned;
  }

  /** The kernel's grants and mounts hang on these folders, so they stay where they are. */
  private isFixed({ path }: Reached): boolean {
    const isTemporary = this.context.privateTemporary?.folders.includes(path) ?? false;
    return isTemporary || this.roots.nearest(componentsOf(path)) === path || this.outermost.hasBelow(path);
  }

  /**
   * The kernel applies the gate's umask, which is right while the job keeps the one that it started with, and
   * then also leaves a default ACL its say. For another umask the mode is set afterwards.
   */
  private withUmask(
    thread: Thread,
    mode: number,
    make: (mode: number) => number,
    pathOf: (made: number) => string,
  ): number {
    const umask = this.umasks.of(thread);
    if (umask === this.ownUmask) return make(mode);
    const wanted = mode & ~umask;
    const made = make(wanted);
    if (made >= 0 && wanted & this.ownUmask) {
      const path = pathOf(made);
      // A new folder may have inherited the set-group-ID bit.
      const inherited = (linkStatus(path)?.mode ?? 0) & S_ISGID;
      syscall("fchmodat", AT_FDCWD, cString(path), (wanted & ALLPERMS) | inherited);
    }
    return made;
  }

  private inFolder(file: Reached, act: (folder: number, name: Buffer) => number): number {
    return this.pinned(folderOf(file), (pinned) => act(pinned, cString(lastComponent(file.path))));
  }

  private pinned(reached: Reached, act: (pinned: number) => number): number {
    const pinned = this.pin(reached);
    if (pinned < 0) return pinned;
    const result = act(pinned);
    close(pinned);
    return result;
  }
}
