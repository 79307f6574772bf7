// The holds that format 0.1 left: empty files in `held/`, named `DIGEST.REASON` after a console's URL and an analysis.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readJson } from "@/lib/node/system/files";
import { digestOf } from "./identity";
import { HEADER, isRunFolderName, isUndelivered } from "./layout";
import { setAsideOf } from "./set-aside";
import type { Header } from "./spool";
import { entriesOf } from "./usage";

const urlHoldsFolder = (spoolFolder: string): string => join(spoolFolder, "held");

export class UrlHold {
  /** `quarantined`, `rejected`, or the folder of a run that was stopped. */
  readonly reason: string;

  constructor(
    private readonly spoolFolder: string,
    private readonly name: string,
  ) {
    this.reason = name.slice(name.indexOf(".") + 1);
  }

  /** Set while the stopped run is still in the spool. */
  get runFolder(): string | undefined {
    const folder = join(this.spoolFolder, this.reason);
    return isRunFolderName(this.reason) && isUndelivered(folder) ? folder : undefined;
  }

  /** The parts of the stopped run that never reached the console, among which may be its violation. */
  get setAside(): string[] {
    return isRunFolderName(this.reason) ? setAsideOf(this.spoolFolder, this.reason) : [];
  }

  /** A stopped run that is still in the spool holds its analysis whichever URL the console has now. */
  isOf(url: string, analysisId: string): boolean {
    if (this.name.startsWith(digestOf(JSON.stringify([url, analysisId])))) return true;
    const header = this.runFolder && join(this.runFolder, HEADER);
    return !!header && existsSync(header) && readJson<Header>(header)?.run.analysis_id === analysisId;
  }

  remove(): void {
    rmSync(join(urlHoldsFolder(this.spoolFolder), this.name), { force: true });
  }
}

export function listUrlHolds(spoolFolder: string): UrlHold[] {
  return entriesOf(urlHoldsFolder(spoolFolder)).map(({ name }) => new UrlHold(spoolFolder, name));
}
