import { isAbsolute, join } from "node:path";
import { isAtLeast } from "@/lib/events/types";
import type { Evaluator } from "@/lib/policy/evaluator";
import { linkStatus } from "../protection/origin";
import { realPath } from "../protection/second-names";
import { readSmallFile } from "../small-file";
import type { JobPlaces } from "../view/job-places";

/** Gathers the harmless part of the user's settings, as files for the job's home. */
export class SettingsCopier {
  /** The text of each file, by its path within `home`. */
  readonly files = new Map<string, string>();
  /** For each of the user's files, the copy that the gate opens in its place. */
  readonly standIns: Record<string, string> = {};
  readonly realHome: string;
  readonly configHome: string;

  /** `home` is where the copies go: the job's HOME, unless it keeps the real one. */
  constructor(
    readonly home: string,
    private readonly evaluator: Evaluator,
    private readonly places: JobPlaces,
    readonly notice: (line: string) => void,
  ) {
    this.realHome = evaluator.context.home;
    const chosen = process.env.XDG_CONFIG_HOME;
    this.configHome = chosen && isAbsolute(chosen) ? chosen : join(this.realHome, ".config");
  }

  /** Undefined also for a file that the policy blocks in earnest, and for one behind a link of a job's making. */
  read(file: string): string | undefined {
    if (!linkStatus(file) || this.places.plantedLink(file)) return undefined;
    const path = realPath(file);
    const { allowed, entry, severity } = this.evaluator.judge({
      kind: "fs_read",
      op: "read",
      path: file,
      exists: true,
    });
    const isBlocked = !allowed && entry !== undefined && isAtLeast(severity, "medium");
    const isSecret = isAtLeast(
      this.evaluator.judge({ kind: "fs_read", op: "read", path, exists: true }).severity,
      "high",
    );
    return isBlocked || isSecret ? undefined : readSmallFile(path);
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
    if (this.evaluator.policy.environment.home === "private" && linkStatus(file))
      this.standIns[realPath(file)] = "/dev/null";
  }
}
