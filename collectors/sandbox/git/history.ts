import { encodeBytes } from "@/collectors/linux/byte-strings";
import type { Git } from "./git";
import { ObjectStore, type GitObject } from "./objects";
import type { Tips } from "./tips";

const MAX_COMMITS = 50_000;
const MAX_VERSIONS = 500;

/** The ids in a commit's header lines of this name. */
function headerIds({ type, content }: GitObject, name: "tree" | "parent" | "object"): string[] {
  if (type !== "commit" && type !== "tag") return [];
  const header = content.toString("latin1", 0, content.indexOf("\n\n"));
  return header
    .split("\n")
    .flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
}

/** A tree is a run of `mode name\0id`, with the id in raw bytes. */
function entryIn(tree: Buffer, name: Buffer, idBytes: number): { isFolder: boolean; id: string } | undefined {
  for (let at = 0, end; (end = tree.indexOf(0, at)) >= 0; at = end + 1 + idBytes) {
    const space = tree.indexOf(" ", at);
    if (name.equals(tree.subarray(space + 1, end)))
      return {
        isFolder: tree.toString("latin1", at, space) === "40000",
        id: tree.toString("hex", end + 1, end + 1 + idBytes),
      };
  }
  return undefined;
}

/**
 * What a repository held before a job changed it. Everything is reached from the tips of that moment through
 * objects that match their ids, so nothing that the job commits or forges is part of it.
 */
export class History {
  private readonly store: ObjectStore;
  private reachable: Set<string> | undefined;

  constructor(
    private readonly git: Git,
    private readonly gitFolder: string,
    private readonly tips: Tips,
  ) {
    this.store = new ObjectStore(git, gitFolder);
  }

  /** Whether the commit that was checked out has this folder. */
  hasFolder(path: string): boolean {
    return this.entriesAt(path, this.tips.head ? [this.tips.head] : []).some(({ isFolder }) => isFolder);
  }

  /** The contents that a path has had: first at the tips, which is quick and usually enough, and then before. */
  *versionsOf(path: string): Generator<Buffer[]> {
    yield this.contentsAt(path, this.tips.all);
    // git only suggests where to look.
    const suggested = this.listCommits([
      `--max-count=${MAX_VERSIONS}`,
      "--full-history",
      "--",
      `:(top,literal)${path}`,
    ]);
    this.reachable ??= this.findReachable();
    yield this.contentsAt(
      path,
      suggested.filter((id) => this.reachable?.has(id)),
    );
  }

  private listCommits(options: string[]): string[] {
    const tips = [...this.store.read(this.tips.all).keys()];
    const listed = this.git.run(this.gitFolder, ["rev-list", "--stdin", ...options], `${tips.join("\n")}\n`);
    return listed.toString().split("\n").filter(Boolean);
  }

  private findReachable(): Set<string> {
    const objects = this.store.read([...this.tips.all, ...this.listCommits([`--max-count=${MAX_COMMITS}`])]);
    const reached = new Set(this.tips.all);
    for (const id of reached) {
      const object = objects.get(id);
      for (const next of object ? [...headerIds(object, "parent"), ...headerIds(object, "object")] : [])
        reached.add(next);
    }
    return reached;
  }

  private contentsAt(path: string, commits: string[]): Buffer[] {
    const ids = this.entriesAt(path, commits).flatMap(({ isFolder, id }) => (isFolder ? [] : id));
    return [...this.store.read(ids).values()].flatMap(({ type, content }) =>
      type === "blob" ? [content] : [],
    );
  }

  private entriesAt(path: string, commits: string[]): { isFolder: boolean; id: string }[] {
    const roots = [...this.store.read(commits).values()].flatMap((commit) => headerIds(commit, "tree"));
    return path.split("/").reduce(
      (entries, name) =>
        [...this.store.read(entries.flatMap(({ isFolder, id }) => (isFolder ? id : [])))].flatMap(
          ([id, { content }]) => entryIn(content, encodeBytes(name), id.length / 2) ?? [],
        ),
      roots.map((id) => ({ isFolder: true, id })),
    );
  }
}
