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
import { close, openExactly, ownDescriptorPath, pinExactly, statusOf } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { linkStatus } from "@/collectors/linux/origin";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { isPrivateTemporary, ownFoldersOf, type RunContext } from "@/lib/policy/context";
import { componentsOf, lastComponent, outermostPaths, PathMap, PathSet } from "@/lib/text/path-map";
import type { Thread } from "../job-thread";
import { PerThread } from "../per-thread";
import { pinJudged } from "./pinned";
import { exists, folderOf, typeOf, type Reached } from "./resolver";

export interface BrokerPlan {
  /** The folders that the kernel lets the job write in. */
  roots: string[];
  /** The folders that hold the other writable paths. The job reads those through the gate too. */
  places: string[];
}

/** The gate must never wait in an open, nor gain a controlling terminal by one. */
const ALWAYS = O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

function readUmask(task: number | string): number {
  return parseInt(fieldOf(readProcText(`${task}/status`) ?? "", "Umask") ?? "22", 8);
}

/** Whether the gate finds it by its own path on the host, and not only by the job's route. */
const isHosts = ({ shape, viaDescriptor, path }: Reached): boolean =>
  shape !== undefined || (!viaDescriptor && !/^\/(dev|proc)(\/|$)/.test(path));

/** Each method gives the call's result: a descriptor or zero, or else minus the errno. */
export class Broker {
  readonly umasks = new PerThread(({ tid }) => readUmask(tid));
  private readonly roots = new PathMap<string>();
  private readonly outermost: PathSet;
  private readonly places: PathSet;
  private readonly hasPlaces: boolean;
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
    this.hasPlaces = places.length > 0;
    this.projects = new PathSet([context.scratch, ...ownFoldersOf(context)]);
  }

  /** Whether the kernel would refuse to read this, even where the policy lets the job write it. */
  isUngranted(path: string): boolean {
    return this.hasPlaces && this.places.covers(path) && !this.outermost.covers(path);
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
    // The commonest case takes one call. Whatever goes wrong with that is found out again below.
    const made =
      target.shape && !exists(target) && flags & O_CREAT && !isUnnamed
        ? this.create(thread, target, flags, mode)
        : -1;
    if (made >= 0) return made;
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
      opened = this.pinned(target, (file) => {
        // From a folder on the host's mounts, a job could get round its own read-only ones.
        const status = statusOf(file);
        if (typeof status === "number" || status.type !== typeOf(target)) return -ERRNO.EACCES;
        if (isUnnamed) return make(file, cString("."), 0);
        return syscall("openat", AT_FDCWD, cString(ownDescriptorPath(file)), again);
      });
    } else if (flags & O_CREAT) opened = this.inFolder(target, (folder, name) => make(folder, name, O_EXCL));
    else return -ERRNO.ENOENT;
    if (opened >= 0 && !(flags & O_NONBLOCK)) syscall("fcntl", opened, F_SETFL, flags);
    return opened;
  }

  private create(thread: Thread, { path }: Reached, flags: number, mode: number): number {
    const all = flags | O_EXCL | O_CLOEXEC;
    return this.withUmask(
      thread,
      mode,
      (bits) => openExactly(this.hostPath(path), all, bits & ALLPERMS),
      ownDescriptorPath,
    );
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
    const real = this.hostPath(reached.path);
    const exact = isHosts(reached) && exists(reached) ? pinExactly(real) : -1;
    if (exact >= 0) return exact;
    const pinned = isHosts(reached) ? pinJudged({ ...reached, handle: real }, real) : -ERRNO.EACCES;
    return pinned === -ERRNO.EACCES ? pinJudged(reached, real) : pinned;
  }

  /** The kernel's grants and mounts hang on these folders, so they stay where they are. */
  private isFixed(reached: Reached): boolean {
    const { path } = reached;
    if (typeOf(reached) === "file") return false;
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
