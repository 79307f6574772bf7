import { isWithin, lastComponent } from "../text/path-map";
import { FileHistories, type History } from "./file-histories";
import type { ProfiledEvent, ProfiledRun } from "./profile";

/** Stands for a name that the job made up for the moment, and for all that is below it. */
export const TEMPORARY = "<tmp>";
const NUMBER = "<n>";

const IN_SHARED_TEMPORARY_FOLDER = /^\/(tmp|var\/tmp|dev\/shm)\/[^/]+$/;
/** As `mktemp` and Python's `tempfile` name things, whatever letters they happen to draw. */
const MADE_BY_MKTEMP = /^\.?tmp(\.[A-Za-z\d]{10}|[a-z\d_]{8}(\.\w+)?)$|^\(unnamed\)$/;
/** A UUID, a hash, or enough digits for a pid or a time. */
const VARYING =
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{16,}|\d{4}-\d\d-\d\d([T_-][\d:.-]*\dZ?)?|\d{4,}/gi;

/**
 * Gives paths the names that another run of the same job would give them. Only what the job itself made is
 * ever disguised, so reading one more file of the host always shows.
 */
export class StableNames {
  private readonly histories: FileHistories;
  /** Longest first, since any of them can lie inside another. */
  private readonly folders: [path: string, name: string][];

  constructor(
    events: readonly ProfiledEvent[],
    { home, scratch, private_folder: own, job_home }: ProfiledRun,
  ) {
    this.histories = new FileHistories(events);
    const named = [
      [scratch, "."],
      [home, "~"],
      [own, "$PRIVATE"],
      [job_home ?? (own && `${own}/home`), "$HOME"],
      [own && `${own}/tmp`, "$TMPDIR"],
    ] as const;
    this.folders = named
      .flatMap(([path, name]): [string, string][] => (path && path !== "/" ? [[path, name]] : []))
      .sort(([a], [b]) => b.length - a.length);
  }

  /** With the run's own folders taken out, and every name kept. */
  portable(path: string): string {
    const [folder, name] = this.folderOf(path);
    return name + path.slice(folder.length);
  }

  stable(given: string): string {
    const path = this.histories.finalPath(given);
    if (!path.startsWith("/")) return path.startsWith("@") ? path.replace(VARYING, NUMBER) : path;
    if (/^\/(proc\/\d+|dev\/pts\/\d+)(\/|$)/.test(path)) return path.replace(/\/\d+(?=\/|$)/g, `/${NUMBER}`);
    const [folder, start] = this.folderOf(path);
    let [real, stable] = [folder, start];
    for (const name of path.slice(folder.length).split("/").slice(1)) {
      // Which objects a commit makes depends on its time.
      if (stable.endsWith("/.git/objects") && /^[\da-f]{2}$/.test(name)) return `${stable}/${NUMBER}`;
      real += `/${name}`;
      const history = this.histories.get(real);
      if (history && isTemporary(real, history)) return `${stable}/${TEMPORARY}`;
      stable += `/${history?.wasWritten ? name.replace(VARYING, NUMBER) : name}`;
    }
    return stable;
  }

  private folderOf(path: string): [path: string, name: string] {
    return this.folders.find(([folder]) => isWithin(path, folder)) ?? ["", ""];
  }
}

function isTemporary(path: string, history: History): boolean {
  if (!history.isNew || !history.wasWritten) return false;
  if (MADE_BY_MKTEMP.test(lastComponent(path))) return true;
  return history.isGone || (history.made > 0 && IN_SHARED_TEMPORARY_FOLDER.test(path));
}
