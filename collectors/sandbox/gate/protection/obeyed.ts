import { join } from "node:path";
import { linkStatus, type RunOrigin } from "@/collectors/linux/origin";
import { JobPlaces } from "@/collectors/sandbox/view/job-places";
import type { RunContext } from "@/lib/policy/context";
import type { Protection } from "@/lib/policy/protections";
import { isWithin } from "@/lib/text/path-map";
import type { Repositories } from "./repositories";

/** Other people's code, which nobody opens as a project though it is checked in. */
const VENDORED =
  /\/(vendor|vendored|third[_-]party|external|deps|dist|build|fixtures|testdata|templates?)(\/|$)/;

/** Tells the folders that the user's tools obey from unpacked archives, vendored packages and build output. */
export class ObeyedFolders {
  /** Each answer stands for the run, so that removing a file does not make its place a harmless one. */
  private readonly known = new Map<string, boolean>();
  private readonly trees = new Set<string>();
  private readonly places: JobPlaces;

  constructor(
    private readonly context: RunContext,
    private readonly repositories: Repositories,
    { placesFolder = "/nonexistent" }: RunOrigin,
  ) {
    this.places = new JobPlaces(context.home, placesFolder);
  }

  has({ holder, pattern }: Protection): boolean {
    if (holder === undefined) return true;
    const entry = join(holder, pattern.split("/")[0] ?? "");
    if (this.known.get(entry) === undefined) this.known.set(entry, this.isUsersOwn(entry));
    return this.isProject(holder) || this.known.get(entry) === true;
  }

  /** Before a folder is moved or a `.git` removed, while the answer is still the one for the start of the run. */
  noteProject(folder: string): void {
    if (this.repositories.isOld(join(folder, ".git"))) this.known.set(folder, true);
  }

  /** For a folder that a link shows in the place of one of the project's. */
  addTree(folder: string): void {
    this.trees.add(folder);
  }

  /** Whether the user may well open this folder in a shell, an editor or an agent. */
  isProject(folder: string): boolean {
    for (const tree of this.trees) if (isWithin(folder, tree)) return true;
    if (!this.known.has(folder)) this.known.set(folder, this.findOut(folder));
    return this.known.get(folder) === true;
  }

  private findOut(folder: string): boolean {
    const { scratch, home } = this.context;
    if (folder === home || isWithin(scratch, folder) || this.repositories.isOld(join(folder, ".git")))
      return true;
    // A home of another user's, or the user's own by another name.
    if (/^\/(root|home\/[^/]+)$/.test(folder)) return true;
    const { history, name = "" } = this.repositories.historyOf(folder) ?? {};
    return !VENDORED.test(`/${name}`) && history?.hasFolder(name) === true;
  }

  /** One that the user put there shows that some tool looks in that folder. */
  private isUsersOwn(entry: string): boolean {
    const status = linkStatus(entry);
    const isOld = status !== undefined && this.repositories.isOld(entry);
    return (
      isOld &&
      !VENDORED.test(entry.slice(this.context.scratch.length)) &&
      !this.places.mayBeJobMade(entry, status.birthtimeMs || status.ctimeMs)
    );
  }
}
