import type { Capability } from "@/lib/events/capabilities";
import { oneEach, type Action, type RawEvent } from "../raw-event";
import { bareUrl, networkTarget } from "../targets";
import {
  choiceOf,
  fieldsOf,
  integerOf,
  optionalString,
  requiredString,
  stringOf,
  type Fields,
} from "../values";

const DECISIONS = new Map([
  ["allow", true],
  ["deny", false],
]);

/** The script goes on at a path inside the sandbox's root, so the operation was not stopped. */
const CLAMPED = "sandbox.fs.path";

function actionOf(kind: string, subject: string): Action {
  const use = (capability: Capability): Action => ({
    kind: "capability",
    target: subject,
    detail: { capability, runtime: "GocciaScript" },
  });
  switch (kind) {
    case "fetch.host":
    case "net.fetch":
      return { kind: "net_connect", target: networkTarget(subject) };
    // It follows the decision on its host, which is already counted as the connection.
    case "fetch.dispatch":
    case "net.dispatch":
      return use("http");
    case "ffi.open":
      return use("native_code");
    case "function.constructor":
    case "shadow-realm.construct":
      return use("dynamic_code");
    case "read.file":
      return { kind: "fs_read", target: subject };
    case CLAMPED:
      return { kind: "fs_read", target: subject, detail: { op: "access" } };
    default:
      return { kind: "other", target: subject ? `${kind} ${subject}` : kind };
  }
}

function read(record: Fields): RawEvent {
  const kind = requiredString(record, "kind").trim().toLowerCase();
  const allowed = choiceOf(record, "decision", DECISIONS);
  const written = optionalString(record, "subject") ?? "";
  const subject = /^(fetch|net)\./.test(kind) || /^\w+:\/\//.test(written) ? bareUrl(written) : written;
  const { file, line } = fieldsOf(record.source);
  const action = actionOf(kind, subject);
  // A reason can repeat the URL.
  const reason = stringOf(record.reason)?.replace(/\b\w{1,20}:\/\/\S+/g, bareUrl);
  return {
    ...action,
    allowed,
    blocked: !allowed && kind !== CLAMPED,
    detail: { ...action.detail, file: stringOf(file), line: integerOf(line), reason },
    record: { ...record, subject, reason },
  };
}

export const goccia = oneEach(
  (record) => "decision" in record && ("schemaVersion" in record || "subject" in record),
  read,
);
