import { hostname } from "node:os";
import type { AuditEvent } from "@/lib/events/types";
import { ProfileBuilder } from "@/lib/evidence/build-profile";
import { profileText } from "@/lib/evidence/profile";
import type { RunRecord } from "@/lib/policy/run-record";
import type { RunOptions } from "../plan/options";
import type { RecordFile } from "../plan/record-file";
import { sanitiseCommand } from "../recorder/sanitise";

/** What `--profile` writes. */
export class ProfileFile {
  private builder = new ProfileBuilder({});

  /** It starts as a profile of nothing observed, which stands if the run is refused or the collector is killed. */
  constructor(
    private readonly file: RecordFile,
    id: string,
    analysisId: string,
    { command, mode }: RunOptions,
  ) {
    const started_at = new Date().toISOString();
    const run = {
      id,
      analysis_id: analysisId,
      command: sanitiseCommand(command),
      host: hostname(),
      mode,
      started_at,
    };
    if (file.path) this.write(run);
  }

  /** Gives the sink for the run's events. */
  follow(run: RunRecord): (lines: string[]) => void {
    const builder = (this.builder = new ProfileBuilder(run));
    return (lines) => lines.forEach((line) => builder.add(JSON.parse(line) as AuditEvent));
  }

  write(run: RunRecord): void {
    this.file.replace(profileText(this.builder.build(run, true)));
  }
}
