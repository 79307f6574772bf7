import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AnalysisStatus } from "@/lib/events/types";
import { codeOf } from "../errors";
import type { RunFolderName } from "./layout";
import { syncPath } from "./sync-path";

/** Inside the spool, which jobs can neither read nor write. */
export function holdsFolder(spoolFolder: string): string {
  return join(spoolFolder, "held");
}

/** The console's last word, or else the spool folder's name of a run that was stopped here. */
export type HoldReason = Exclude<AnalysisStatus, "active"> | RunFolderName;

/**
 * This machine's memory that an analysis may not run. Each hold is an empty file, all of it in the name,
 * so it can be made on a full disk and cannot be torn.
 */
export class Holds {
  private readonly folder: string;
  private readonly prefix: string;

  constructor(spoolFolder: string, consoleUrl: string, analysisId: string) {
    const key = createHash("sha256").update(JSON.stringify([consoleUrl, analysisId]));
    this.folder = holdsFolder(spoolFolder);
    this.prefix = `${key.digest("hex").slice(0, 32)}.`;
  }

  list(): HoldReason[] {
    try {
      const own = readdirSync(this.folder).filter((name) => name.startsWith(this.prefix));
      return own.map((name) => name.slice(this.prefix.length) as HoldReason);
    } catch (error) {
      if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
      throw error;
    }
  }

  add(reason: HoldReason): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.fileOf(reason), "", { mode: 0o600 });
    for (const folder of [this.folder, dirname(this.folder)]) syncPath(folder);
  }

  remove(reason: HoldReason): void {
    rmSync(this.fileOf(reason), { force: true });
  }

  private fileOf(reason: HoldReason): string {
    return join(this.folder, this.prefix + reason);
  }
}
