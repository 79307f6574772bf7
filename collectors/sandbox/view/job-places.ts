import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fsPath } from "@/collectors/linux/byte-strings";
import { linkStatus } from "@/collectors/linux/origin";
import { linksOnTheWay, realPath } from "@/collectors/linux/second-names";
import { ownFolders } from "@/lib/node/system/folders";
import type { RunContext } from "@/lib/policy/context";
import { fileZones, WRITE_GRANT_RULES } from "@/lib/policy/file-zones";
import type { Policy } from "@/lib/policy/resolve";
import { isWithin } from "@/lib/text/path-map";

/** Tells a folder from a later one of the same name, as when a project is cloned afresh. Empty for a file. */
function identityOf(path: string): string {
  const status = linkStatus(path);
  return status?.isDirectory() ? `${status.ino} ${status.birthtimeMs}` : "";
}

/**
 * The places where jobs have been allowed to write, and since when. A link or a repository that appeared in
 * one afterwards may be a job's doing, and must not decide what a later job sees.
 */
export class JobPlaces {
  private readonly known = new Map<string, number>();

  /** `folder` holds a marker file for each place. The marker's own time says since when. */
  constructor(
    private readonly home: string,
    readonly folder = join(ownFolders().homes, ".writable"),
  ) {}

  /** A job that may write a whole home can plant what it likes, and distrusting all of it would help nobody. */
  add(places: readonly string[]): void {
    for (const place of places) {
      if (this.since(place) < Infinity || isWithin(this.home, place)) continue;
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.markerOf(place), identityOf(place));
      this.known.delete(place);
    }
  }

  /** `changedMs` is when it got its present form: by default, the change time, which no program can set. */
  mayBeJobMade(path: string, changedMs = linkStatus(path)?.ctimeMs ?? 0): boolean {
    for (let place = path; place !== "/"; place = dirname(place)) {
      if (this.since(place) < changedMs) return true;
    }
    return false;
  }

  /** Moving a folder leaves the links in it unchanged, but a relative one then leads somewhere else. */
  isDoubtfulLink(link: string): boolean {
    if (this.mayBeJobMade(link)) return true;
    const climbs = linkStatus(link)?.isSymbolicLink() && readlinkSync(fsPath(link)).startsWith("..");
    const target = climbs ? realPath(link) : undefined;
    for (let folder = dirname(link); target !== undefined && folder !== "/"; folder = dirname(folder)) {
      const changedMs = linkStatus(folder)?.ctimeMs ?? 0;
      if (!isWithin(target, dirname(folder)) && this.mayBeJobMade(dirname(folder), changedMs)) return true;
    }
    return false;
  }

  /** The first link on the way to this path that a job could have made, or aimed. */
  plantedLink(path: string): string | undefined {
    return (linksOnTheWay(path) ?? [path]).find((link) => this.isDoubtfulLink(link));
  }

  private markerOf(place: string): string {
    return join(this.folder, createHash("sha256").update(place).digest("hex").slice(0, 32));
  }

  private since(place: string): number {
    let since = this.known.get(place);
    if (since === undefined) {
      const marker = this.markerOf(place);
      const status = linkStatus(marker);
      const isCurrent = status && ["", identityOf(place)].includes(readFileSync(marker, "utf8"));
      this.known.set(place, (since = isCurrent ? status.mtimeMs : Infinity));
    }
    return since;
  }
}

/** Where a run lets its job write among the user's files. A pattern counts as its whole folder. */
export function placesToWrite(policy: Policy, context: RunContext): string[] {
  const { writable, exceptedWrites, forGit } = fileZones(policy, context);
  const granted = writable.filter(({ rule }) => rule === "scratch" || WRITE_GRANT_RULES.includes(rule));
  return [...granted, ...exceptedWrites, ...forGit].map(({ path }) => path);
}
