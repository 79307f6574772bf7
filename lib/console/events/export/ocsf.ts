/** Events in the Open Cybersecurity Schema Framework, with its `host` and `security_control` profiles. */
import { describeEvent } from "@/lib/events/describe";
import type { StoredEvent } from "@/lib/events/stored";
import { SEVERITIES } from "@/lib/events/types";
import manifest from "@/package.json";
import { activityOf } from "./ocsf-activities";
import { actorOf } from "./ocsf-objects";

const SCHEMA_VERSION = "1.7.0";
const PRODUCT = { name: "Sandbox Audit", vendor_name: "Sandbox Audit", version: manifest.version };
const PROFILES = ["host", "security_control"];
const SEVERITY_NAMES = ["Informational", "Low", "Medium", "High", "Critical"];
const CATEGORY_NAMES: Record<number, string> = { 1: "System Activity", 2: "Findings", 4: "Network Activity" };
const UNKNOWN_DEVICE_TYPE = 0;

const ALLOWED = { action_id: 1, action: "Allowed", disposition_id: 1, disposition: "Allowed" };
const BLOCKED = { action_id: 2, action: "Denied", disposition_id: 2, disposition: "Blocked" };
/** Against policy, but it went ahead. OCSF's action is what was done, not what the policy said. */
const DETECTED = { ...ALLOWED, disposition_id: 15, disposition: "Detected" };

export function toOcsf(event: StoredEvent): object {
  const { analysis_id, run_id, seq, kind, path_or_addr, allowed, blocked, mode, rule, raw_detail } = event;
  const message = describeEvent(event);
  const { eventClass, activity, attributes } = activityOf(event, message);
  const category = Math.floor(eventClass.id / 1000);
  const rank = SEVERITIES.indexOf(event.severity);
  return {
    time: Date.parse(event.ts),
    category_uid: category,
    category_name: CATEGORY_NAMES[category],
    class_uid: eventClass.id,
    class_name: eventClass.name,
    activity_id: activity.id,
    activity_name: activity.name,
    type_uid: eventClass.id * 100 + activity.id,
    severity_id: rank + 1,
    severity: SEVERITY_NAMES[rank],
    ...(blocked ? BLOCKED : allowed ? ALLOWED : DETECTED),
    is_alert: blocked || !allowed || kind === "finding",
    count: event.count,
    message,
    metadata: {
      version: SCHEMA_VERSION,
      product: PRODUCT,
      profiles: PROFILES,
      uid: `${run_id}.${seq}`,
      correlation_uid: run_id,
      sequence: seq,
      event_code: kind,
    },
    device: { type_id: UNKNOWN_DEVICE_TYPE, hostname: event.host },
    actor: actorOf(event),
    ...attributes,
    unmapped: { analysis_id, mode, path_or_addr, allowed, blocked, rule, raw_detail },
  };
}
