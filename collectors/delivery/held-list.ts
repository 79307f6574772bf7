import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { AnalysisStatus } from "@/lib/events/types";
import { readJson, readText, replaceFile, syncPath } from "@/lib/node/system/files";
import type { HeldAnalyses } from "./client";
import { consolesFolder, digestOf } from "./identity";
import { entriesOf } from "./usage";

/** This machine's copy of a console's list of the analyses that may not run. It is read only while that is down. */
export class HeldList {
  readonly folder: string;

  constructor(
    spoolFolder: string,
    readonly consoleId: string,
  ) {
    this.folder = join(consolesFolder(spoolFolder), consoleId);
  }

  static all(spoolFolder: string): HeldList[] {
    return entriesOf(consolesFolder(spoolFolder)).map(({ name }) => new HeldList(spoolFolder, name));
  }

  /** In a file of its own, so that a contact which finds nothing changed does not read the list. */
  get version(): string | undefined {
    const [version, bytes] = readText(join(this.folder, "version"))?.split(" ") ?? [];
    // A list that has been cut or removed has no version, and so is fetched again.
    return bytes === String(statSync(join(this.folder, "held.json"), { throwIfNoEntry: false })?.size)
      ? version
      : undefined;
  }

  /** Where the console was when the list last changed. */
  get url(): string | undefined {
    return readText(join(this.folder, "url"));
  }

  read(): HeldAnalyses {
    const file = join(this.folder, "held.json");
    const held = existsSync(file) ? readJson<HeldAnalyses>(file) : { quarantined: [], rejected: [] };
    if (held) return held;
    throw new Error(`${file} is damaged. The next contact with the console replaces it`);
  }

  statusOf(analysisId: string): AnalysisStatus {
    const [{ quarantined, rejected }, digest] = [this.read(), digestOf(analysisId)];
    return rejected.includes(digest) ? "rejected" : quarantined.includes(digest) ? "quarantined" : "active";
  }

  /** The caller holds the folder's lock, so the version is never newer than the list. */
  write(held: HeldAnalyses, version: string, url: string): void {
    const text = JSON.stringify(held);
    replaceFile(join(this.folder, "held.json"), text, { flush: true });
    syncPath(this.folder);
    replaceFile(join(this.folder, "url"), url);
    replaceFile(join(this.folder, "version"), `${version} ${Buffer.byteLength(text)}`);
  }

  /** Calls `settle` with the list, unless that has succeeded for this version already. */
  async whenChanged(settle: (held: Set<string>) => Promise<boolean>): Promise<void> {
    const { version } = this;
    if (version === undefined || version === readText(join(this.folder, "settled"))) return;
    if (await settle(new Set(Object.values(this.read()).flat())))
      replaceFile(join(this.folder, "settled"), version);
  }

  makeFolder(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }
}
