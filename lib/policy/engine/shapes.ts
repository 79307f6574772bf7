// Most names mean nothing to a policy: `src/a.c` and `doc/b.md` get the same answer. A path's shape keeps the names
// that some rule singles out and blanks the rest, so one allowed attempt settles all others of that shape.
import { componentsOf, lastComponent } from "@/lib/text/path-map";
import type { Decision, FileAttempt } from "../attempt";
import { PRIVATE_FOLDER_PREFIX, type RunContext } from "../context";
import { EXCEPTION_RULE } from "../exception";
import { DEVICE_FOLDER } from "../file-zones";
import { isPattern, matchesName } from "../path-pattern";
import { PACKAGE_FOLDERS } from "../protected-paths";
import { GIT_COMPONENTS, possibleGitFolder } from "../protections";
import type { Area } from "../zone-map";

/** A job chooses its names, so there has to be a limit. Paths beyond it are judged one by one. */
const MAX_SHAPES = 20_000;

const slotOf = (exists: boolean, underGit = false): number => Number(exists) + 2 * Number(underGit);

export class Shape {
  private readonly named = new Map<string, Shape>();
  private blank: Shape | undefined;
  private readonly decisions: Map<FileAttempt["op"], Decision>[] = [];

  /** The components with a `*` of the patterns that apply here. */
  private readonly wildcards: readonly string[];

  /** `path` is set while no name has been blanked. */
  constructor(
    private readonly shapes: Shapes,
    readonly path: string | undefined,
    inherited: readonly string[],
  ) {
    const own = path === undefined ? undefined : shapes.wildcards.get(path);
    this.wildcards = own ? [...new Set([...inherited, ...own])] : inherited;
  }

  /** Undefined where paths have to be judged one by one. */
  child(name: string): Shape | undefined {
    const { shapes, path, wildcards } = this;
    const isSingledOut =
      shapes.names.has(name) ||
      name.startsWith(PRIVATE_FOLDER_PREFIX) ||
      (wildcards.length > 0 && wildcards.some((wildcard) => matchesName(wildcard, name)));
    if (isSingledOut) return this.named.get(name) ?? this.addNamed(name);
    // Beside a file that may be saved, any name could be its temporary file's.
    if (path !== undefined && shapes.savingFolders.has(path)) return undefined;
    return (this.blank ??= shapes.make(undefined, wildcards));
  }

  /** The decision on an earlier attempt of this shape, with the same facts. Only writes depend on `underGit`. */
  recall(op: FileAttempt["op"], exists: boolean, underGit?: boolean): Decision | undefined {
    return this.decisions[slotOf(exists, underGit)]?.get(op);
  }

  /** Keeps a decision if it holds for the whole shape. */
  remember(attempt: FileAttempt, decision: Decision): void {
    const { allowed, protection, rule, foldInto } = decision;
    const isWrite = attempt.kind === "fs_write";
    // Whether a folder is a bare repository is a fact about the disk.
    if (isWrite && (attempt.gitFolder ?? possibleGitFolder(attempt.path)) !== undefined) return;
    if (!allowed || protection || rule === EXCEPTION_RULE || attempt.isOwn || attempt.foreign) return;
    if (foldInto !== undefined && this.shapes.of(foldInto)?.path === undefined) return;
    (this.decisions[slotOf(attempt.exists, isWrite && attempt.underGit)] ??= new Map()).set(
      attempt.op,
      decision,
    );
  }

  private addNamed(name: string): Shape | undefined {
    const path = this.path === undefined ? undefined : `${this.path}/${name}`;
    // What lies in these is judged by the spelling of its name, or by whose it is.
    const isByName = name === "hooks" || path === DEVICE_FOLDER || path === "/proc";
    const child = isByName ? undefined : this.shapes.make(path, this.wildcards);
    if (child) this.named.set(name, child);
    return child;
  }
}

export class Shapes {
  readonly root: Shape;
  readonly savingFolders: ReadonlySet<string>;
  readonly names = new Set([...GIT_COMPONENTS, ...PACKAGE_FOLDERS, "__pycache__", "dev", "proc"]);
  /** By the folder that their patterns start from, which for the root is "". */
  readonly wildcards = new Map<string, string[]>();
  private count = 0;

  /** `areas` and `patterns` are all that the rules about files mention. */
  constructor(areas: readonly Area[], patterns: readonly string[], context: RunContext) {
    const { privateTemporary, writableFiles = [], protectedTargets = [] } = context;
    const paths = [
      ...areas.map(({ path }) => path),
      ...patterns,
      ...protectedTargets,
      ...writableFiles,
      ...(privateTemporary ? [...privateTemporary.folders, ...privateTemporary.shared] : []),
    ];
    for (const path of paths) for (const name of path.split("/")) this.names.add(name);
    for (const { path, glob = [] } of areas) {
      const base = path === "/" ? "" : path;
      for (const name of glob) {
        if (!isPattern(name)) this.names.add(name);
        else if (/[^*]/.test(name)) this.wildcards.set(base, [...(this.wildcards.get(base) ?? []), name]);
      }
    }
    this.savingFolders = new Set(writableFiles.map((file) => file.slice(0, -lastComponent(file).length - 1)));
    this.root = new Shape(this, "", []);
  }

  of(path: string): Shape | undefined {
    return componentsOf(path).reduce<Shape | undefined>((shape, name) => shape?.child(name), this.root);
  }

  make(path: string | undefined, wildcards: readonly string[]): Shape | undefined {
    return this.count++ < MAX_SHAPES ? new Shape(this, path, wildcards) : undefined;
  }
}
