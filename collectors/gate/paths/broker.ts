// The kernel grants folders and existing files. It cannot say "this name, and no other in its folder", and it
// refuses a rename between two mounts. Where the policy allows such a call, the gate makes it for the job, on
// the host, in folders that it has pinned by their judged paths. So a racing thread gains nothing.
import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { isPrivateTemporary, type RunContext } from "@/lib/policy/context";
import { componentsOf, lastComponent, PathMap, PathSet } from "@/lib/policy/path-map";
import { cString } from "../../kernel/byte-strings";
import { AT, ERRNO, OPEN } from "../../kernel/constants";
import { close, ownDescriptorPath, pinExactly } from "../../kernel/files";
import { syscall } from "../../kernel/libc";
import { fieldOf, readProcText } from "../../proc/read";
import type { Call } from "../call";
import { answer, type Reply } from "../reply";
import type { PathArgument, Target } from "./arguments";
import { redirectOpen } from "./redirect";
import { exists, typeOf } from "./resolver";

export interface BrokerPlan {
  /** The folders that the kernel lets the job write in. */
  roots: string[];
  /** The folders that hold the other writable paths. `stage` is one of the job's own on the same mount. */
  places: { folder: string; stage?: string }[];
}

const OWNER_READS_AND_WRITES = 0o600;
const PERMISSIONS = 0o777;

function withoutUmask({ thread }: Call, mode: number): number {
  const umask = parseInt(fieldOf(readProcText(`${thread.tid}/status`) ?? "", "Umask") ?? "22", 8);
  return mode & PERMISSIONS & ~umask;
}

export class Broker {
  readonly hasPlaces: boolean;
  private readonly roots = new PathMap<string>();
  private readonly fixed: PathSet;
  private readonly places = new PathMap<{ stage?: { path: string; pinned: number } }>();

  /** `hasMounts`: each root is a mount of its own. `hostPath` says where one of the job's paths really is. */
  constructor(
    { roots, places }: BrokerPlan,
    private readonly context: RunContext,
    private readonly hasMounts: boolean,
    private readonly hostPath: (path: string) => string,
  ) {
    this.hasPlaces = places.length > 0;
    const all = [...roots, ...(context.staging ?? [])];
    for (const root of all) this.roots.set(componentsOf(root), root);
    this.fixed = new PathSet(all);
    for (const { folder, stage } of places)
      this.places.set(
        componentsOf(folder),
        stage ? { stage: { path: stage, pinned: pinExactly(stage) } } : {},
      );
  }

  /** Whether a write to this path, if the policy allows it, is the gate's to make. */
  covers(path: string): boolean {
    return (
      this.hasPlaces &&
      this.places.nearest(componentsOf(path)) !== undefined &&
      this.rootOf(path) === undefined
    );
  }

  mustRename(from: string, to: string): boolean {
    // The kernel keeps a granted folder in its place, and the gate must not undo that.
    if ([from, to].some((path) => this.rootOf(path) === path || this.fixed.hasBelow(path))) return false;
    const roots = [from, to].map((path) => (this.covers(path) ? "" : this.rootOf(path)));
    if (roots.includes(undefined)) return false;
    return roots.includes("") || (this.hasMounts && roots[0] !== roots[1]);
  }

  rename(from: string, to: string, flags: number): Reply {
    return answer(
      this.inFolder(from, (source, name) =>
        this.inFolder(to, (destination, newName) =>
          syscall("renameat2", source, name, destination, newName, flags),
        ),
      ),
    );
  }

  mkdir(call: Call, path: string, mode: number): Reply {
    return answer(
      this.inFolder(path, (folder, name) => syscall("mkdirat", folder, name, withoutUmask(call, mode))),
    );
  }

  symlink(target: string, path: string): Reply {
    return answer(this.inFolder(path, (folder, name) => syscall("symlinkat", cString(target), folder, name)));
  }

  remove(path: string, flags: number): Reply {
    if (this.fixed.hasBelow(path)) return answer(-ERRNO.EBUSY);
    return answer(this.inFolder(path, (folder, name) => syscall("unlinkat", folder, name, flags)));
  }

  /**
   * The job has to open the file itself. So the file gets a second name in the stage, which the kernel grants,
   * for the length of the call. Undefined when that cannot be done, and the kernel is left to decide.
   */
  open(call: Call, argument: PathArgument, target: Target, flags: number, mode: number): Reply | undefined {
    const { stage } = this.places.nearest(componentsOf(target.path)) ?? {};
    const creates = !exists(target) && (flags & OPEN.CREATE) !== 0;
    const mustBeNew = (flags & OPEN.CREATE) !== 0 && (flags & OPEN.EXCLUSIVE) !== 0;
    if (!stage || (!creates && (typeOf(target) !== "file" || mustBeNew))) return undefined;

    const how = OPEN.CREATE | OPEN.EXCLUSIVE | OPEN.CLOSE_ON_EXEC;
    const made = creates
      ? this.inFolder(target.path, (folder, name) =>
          syscall("openat", folder, name, how, OWNER_READS_AND_WRITES),
        )
      : undefined;
    if (made !== undefined && made < 0) return answer(made);
    const finalMode = creates ? withoutUmask(call, mode) : 0;
    const staged = randomUUID().slice(0, 18);
    const finish = (): void => {
      syscall("unlinkat", stage.pinned, cString(staged), 0);
      if (made === undefined) return;
      // Only now, since a read-only mode would have kept the job from opening its new file.
      syscall("fchmodat", AT.CWD, cString(ownDescriptorPath(made)), finalMode);
      close(made);
    };
    const linked = this.inFolder(target.path, (folder, name) =>
      syscall("linkat", folder, name, stage.pinned, cString(staged), 0),
    );
    const newFlags = mustBeNew ? flags & ~OPEN.EXCLUSIVE : undefined;
    const reply =
      linked < 0 ? undefined : redirectOpen(call, argument, `${stage.path}/${staged}`, newFlags, finish);
    if (!reply) finish();
    return reply;
  }

  private rootOf(path: string): string | undefined {
    if (isPrivateTemporary(path, this.context)) return path.startsWith("/tmp") ? "/tmp" : "/var/tmp";
    return this.roots.nearest(componentsOf(path));
  }

  private inFolder(path: string, act: (folder: number, name: Buffer) => number): number {
    const folder = pinExactly(dirname(this.hostPath(path)));
    if (folder < 0) return folder;
    const result = act(folder, cString(lastComponent(path)));
    close(folder);
    return result;
  }
}
