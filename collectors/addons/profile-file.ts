import { hostname } from "node:os";
import type { AuditEvent } from "@/lib/events/types";
import { ProfileBuilder } from "@/lib/evidence/build-profile";
import { profileText } from "@/lib/evidence/profile";
import { messageOf } from "@/lib/node/system/errors";
import type { RunRecord } from "@/lib/policy/run-record";
import type { RecordFile } from "../plan/record-file";
import type { RunPlan } from "../plan/run-plan";
import { sanitiseCommand } from "../recorder/sanitise";
import type { Addon } from "./addon";

/** `--profile`. */
export function profileAddon({ runId, analysisId, options, notice }: RunPlan, file: RecordFile): Addon {
  let builder = new ProfileBuilder({});
  const write = (run: RunRecord): void => file.replace(profileText(builder.build(run, true)));
  // A profile of nothing observed stands if the run is refused or the collector is killed.
  if (file.path) {
    const run = { id: runId, analysis_id: analysisId, host: hostname(), mode: options.mode };
    write({ ...run, command: sanitiseCommand(options.command), started_at: new Date().toISOString() });
  }
  return {
    follow(record) {
      builder = new ProfileBuilder(record);
      return (lines) => lines.forEach((line) => builder.add(JSON.parse(line) as AuditEvent));
    },
    afterDelivery(record) {
      try {
        write(record);
      } catch (error) {
        notice(`The profile could not be written: ${messageOf(error)}`);
      }
    },
  };
}
