import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { linksOnTheWay, realPath } from "@/collectors/linux/second-names";
import type { FoundPath, RunContext } from "@/lib/policy/context";
import type { ReadGroup } from "@/lib/policy/read-groups";
import { PathMap, componentsOf, PathSet } from "@/lib/text/path-map";
import type { JobPlaces } from "./job-places";
import { isTooWide } from "./too-wide";

/** Names that say "a secret", in a folder that is granted for the code in it. */
const CREDENTIAL_NAME =
  /^\.(env|git$|git-credentials|netrc|npmrc|pypirc|ssh$|aws$)|\.(env|key|pem|p12)$|^(credentials|secrets?|token)(\.(json|ya?ml|toml|txt))?$/;

/** Collects what the read groups hold on this machine, and refuses whatever would open too much. */
export class Findings {
  readonly found: FoundPath[] = [];
  readonly withheld: string[] = [];
  private readonly readable = new PathMap<boolean>();
  private readonly writable: PathSet;

  /** `readable` and `writable` are what the job has anyway, which needs no finding. */
  constructor(
    readonly context: Pick<RunContext, "home" | "scratch">,
    readonly places: JobPlaces,
    { readable, writable }: { readable: string[]; writable: string[] },
  ) {
    for (const path of [...readable, ...writable]) this.readable.set(componentsOf(path), true);
    this.writable = new PathSet(writable);
  }

  has(path: string): boolean {
    return this.readable.nearest(componentsOf(path)) ?? false;
  }

  isTooWide(path: string): boolean {
    return isTooWide(path, this.context.home);
  }

  /** The real path, unless it is missing or the way there is through a link that a job could have made. */
  follow(path: string): string | undefined {
    const real = realPath(path);
    if (!linkStatus(real)) return undefined;
    if (real === path) return path;
    const isDoubtful = (link: string): boolean =>
      (this.writable.covers(link) && !this.isTooWide(link)) || this.places.isDoubtfulLink(link);
    return this.writable.covers(real) || linksOnTheWay(path)?.some(isDoubtful) === false ? real : undefined;
  }

  /** `path` is a real path. */
  add(path: string, group: ReadGroup, why: string): void {
    if (this.has(path) || linkStatus(path)?.isSymbolicLink() !== false || this.isTooWide(path)) return;
    this.found.push({ path, group, why });
    this.readable.set(componentsOf(path), true);
  }

  /** For a folder of someone's own code, in which they may keep a secret too. */
  addCode(path: string, group: ReadGroup, why: string): void {
    if (this.has(path) || this.isTooWide(path)) return;
    this.add(path, group, why);
    for (const entry of listFolder(path)) if (CREDENTIAL_NAME.test(entry.name)) this.withhold(entry.path);
  }

  withhold(path: string): void {
    if (!linkStatus(path)) return;
    this.withheld.push(path);
    this.readable.set(componentsOf(path), false);
  }
}
