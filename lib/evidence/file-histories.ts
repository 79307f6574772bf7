import { looksTemporary, parentOf } from "../policy/exceptions/generated-names";
import { detailField, detailText } from "../policy/recorded/recorded";
import { lastComponent } from "../text/path-map";
import type { ProfiledEvent } from "./profile";

export interface History {
  /** It was not there when the job first asked for it. */
  isNew: boolean;
  wasWritten: boolean;
  made: number;
  removed: number;
  /** The job made it, and left nothing there. */
  isGone: boolean;
}

const MAKES = new Set(["create", "mkdir", "symlink", "rename"]);
const MAX_MOVES = 8;

function* ancestorsOf(path: string): Generator<string> {
  for (let folder = path; folder.lastIndexOf("/") > 0;) yield (folder = parentOf(folder));
}

/** What became of each path, as far as attempts can tell: the gate does not see whether a call succeeded. */
export class FileHistories {
  private readonly byPath = new Map<string, History>();
  /** Folders that the job made and then renamed. */
  private readonly moves = new Map<string, string>();

  constructor(events: readonly ProfiledEvent[]) {
    const folders = new Set<string>();
    const files = events.filter(({ kind }) => kind === "fs_read" || kind === "fs_write");
    for (const event of files.filter(({ blocked }) => !blocked)) {
      const [path, op, to] = [event.path_or_addr, detailText(event, "op"), detailText(event, "to")];
      if (op === "mkdir" && detailField(event, "exists") === false) folders.add(path);
      if (op === "rename" && to && folders.has(path)) this.moves.set(path, to);
    }
    for (const event of files) this.note(event);

    // A first try fails where its folder is missing, so a made-up name may be made more often than removed.
    for (const [path, history] of this.byPath) {
      const { made, removed } = history;
      history.isGone = made > 0 && removed >= (looksTemporary(lastComponent(path)) ? 1 : made);
    }
    const left = [...this.byPath].filter(([, { made, isGone }]) => made > 0 && !isGone);
    for (const [path] of left) {
      // Removing a folder fails while it holds anything.
      for (const folder of ancestorsOf(path)) Object.assign(this.byPath.get(folder) ?? {}, { isGone: false });
    }
  }

  get(finalPath: string): History | undefined {
    return this.byPath.get(finalPath);
  }

  /** Where a path ended up, when a folder above it was renamed into place. */
  finalPath(given: string): string {
    let path = given;
    for (let moves = 0; moves < MAX_MOVES && this.moves.size > 0; moves++) {
      const moved = [...ancestorsOf(path)].find((folder) => this.moves.has(folder));
      if (moved === undefined) break;
      path = this.moves.get(moved) + path.slice(moved.length);
    }
    return path;
  }

  private note(event: ProfiledEvent): void {
    const path = this.finalPath(event.path_or_addr);
    const exists = detailField(event, "exists") !== false;
    const fresh = { isNew: !exists, wasWritten: false, made: 0, removed: 0, isGone: false };
    const history = this.byPath.get(path) ?? fresh;
    this.byPath.set(path, history);
    if (event.kind === "fs_read") return;
    const op = detailText(event, "op") ?? "write";
    const leaves = op === "remove" || (op === "rename" && detailText(event, "to") !== undefined);
    history.wasWritten ||= !leaves && op !== "metadata" && op !== "link";
    if (event.blocked) return;
    if (leaves && exists) history.removed += event.count;
    else if (!leaves && !exists && MAKES.has(op)) history.made += event.count;
  }
}
