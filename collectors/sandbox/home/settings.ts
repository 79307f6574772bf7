import { isAbsolute, join } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { readSmallFile } from "@/collectors/linux/small-file";
import { areasOf, type RunContext } from "@/lib/policy/context";
import type { Policy } from "@/lib/policy/resolve";
import { ZoneMap, type Area } from "@/lib/policy/zone-map";
import { componentsOf } from "@/lib/text/path-map";
import type { JobPlaces } from "../view/job-places";

/** Gathers the harmless part of the user's settings, as files for the job's home. */
export class SettingsCopier {
  /** The text of each file, by its path within `home`. */
  readonly files = new Map<string, string>();
  /** For each of the user's files, the copy that the gate opens in its place. */
  readonly standIns: Record<string, string> = {};
  readonly realHome: string;
  readonly configHome: string;
  private readonly blocked: ZoneMap<Area>;

  /** `home` is where the copies go: the job's HOME, unless it keeps the real one. */
  constructor(
    readonly home: string,
    private readonly policy: Policy,
    context: RunContext,
    private readonly places: JobPlaces,
    readonly notice: (line: string) => void,
  ) {
    this.realHome = context.home;
    const listed = policy.fs_reads.blocked_prefixes.flatMap((path) => areasOf(path, context));
    this.blocked = new ZoneMap([...listed, ...context.hidden.map((path) => ({ path }))]);
    const chosen = process.env.XDG_CONFIG_HOME;
    this.configHome = chosen && isAbsolute(chosen) ? chosen : join(this.realHome, ".config");
  }

  /** Undefined also for a file that the policy blocks, and for one behind a link of a job's making. */
  read(file: string, isFiltered = false, maxBytes?: number): string | undefined {
    if (!linkStatus(file) || this.places.plantedLink(file)) return undefined;
    const path = realPath(file);
    // The presets block `.npmrc` for the token in it, which the filter leaves out.
    const mayBeBlocked = isFiltered && file.endsWith("/.npmrc");
    const isBlocked = [file, path].some((each) => this.blocked.nearest(componentsOf(each)));
    return isBlocked && !mayBeBlocked ? undefined : readSmallFile(path, maxBytes);
  }

  mayBeJobMade(file: string): boolean {
    return this.places.mayBeJobMade(realPath(file));
  }

  /** Gives the copy's full path. */
  add(name: string, text: string): string {
    this.files.set(name, text);
    return join(this.home, name);
  }

  copy(name: string, file: string, filter: (file: string) => string | undefined): void {
    const text = filter(file);
    if (text !== undefined) this.standIns[realPath(file)] = this.add(name, text);
  }

  /** For a file whose settings the job finds in its own home anyway. */
  showEmpty(file: string): void {
    if (this.policy.environment.home === "private" && linkStatus(file))
      this.standIns[realPath(file)] = "/dev/null";
  }
}
