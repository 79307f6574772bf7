import * as z from "zod/mini";
import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import { UserError } from "@/lib/node/system/errors";
import { plainContext } from "@/lib/policy/context";
import { detailField, detailText, type RecordedRun } from "@/lib/policy/recorded/recorded";
import type { ObservedEvent } from "@/lib/policy/suggest/learn";

export interface LoggedEvent {
  /** Set when this event is the first of a run. */
  run?: RecordedRun;
  event: ObservedEvent;
}

const MAX_LINE_LENGTH = 2 ** 20;
const FORM = "An audit log has one JSON event on each line, as run --audit-log writes it.";
const TYPE_WORDS: Record<string, string> = { string: "text", boolean: "true or false", record: "an object" };

const eventSchema = z.object({
  seq: z.nullish(z.int()),
  kind: z.enum(EVENT_KINDS),
  path_or_addr: z.string(),
  severity: z.enum(SEVERITIES),
  allowed: z.boolean(),
  blocked: z.boolean(),
  count: z.optional(z.int().check(z.gte(1))),
  pid: z.nullish(z.int()),
  rule: z.nullish(z.string()),
  raw_detail: z.nullish(z.record(z.string(), z.unknown())),
});

const privateTemporarySchema = z.object({ folders: z.array(z.string()), shared: z.array(z.string()) });

/** The events of one log, or of several joined end to end. Throws `file:line: cause` at the first bad line. */
export async function* readAuditLog(file: string, lines: AsyncIterable<string>): AsyncGenerator<LoggedEvent> {
  let number = 0;
  let isFirst = true;
  for await (const line of lines) {
    number++;
    // `trim` also takes off the byte order mark of a log that was joined on.
    if (line.trim() === "") continue;
    const event = parseEvent(line.trim());
    if (typeof event === "string") throw new UserError(`${file}:${number}: ${event}`);
    yield { event, run: isFirst || event.seq === 1 ? runOf(event) : undefined };
    isFirst = false;
  }
  if (isFirst) throw new UserError(`The audit log ${file} has no events.`);
}

/** The event, or what is wrong with the line. */
function parseEvent(line: string): z.infer<typeof eventSchema> | string {
  if (line.length > MAX_LINE_LENGTH) return `This line is longer than 1 MB. ${FORM}`;
  if (line.includes("\0")) return "This line is not UTF-8 text. Unpack the log, or save it as UTF-8.";
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    if (line.startsWith("[")) return `This starts a JSON array. ${FORM} jq -c '.[]' converts it.`;
    return `This line is ${line.startsWith("{") ? "cut short, or not valid JSON" : "not JSON"}. ${FORM}`;
  }
  const { data, error } = eventSchema.safeParse(json);
  if (data) return data;
  const [issue] = error.issues;
  if (!issue?.path[0]) return `This line is not an event. ${FORM}`;
  return `"${String(issue.path[0])}" must be ${expectationOf(issue)}.`;
}

function expectationOf(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_value") return `one of ${issue.values.join(", ")}`;
  return (issue.code === "invalid_type" && TYPE_WORDS[issue.expected]) || "a whole number";
}

function runOf(first: ObservedEvent): RecordedRun {
  const [home, scratch] = [detailText(first, "home"), detailText(first, "scratch")];
  return {
    home,
    scratch,
    facts: {
      ...plainContext("", ""),
      privateFolder: detailText(first, "private_folder"),
      jobHome: detailText(first, "job_home"),
      privateTemporary: privateTemporarySchema.safeParse(detailField(first, "private_temporary")).data,
      temporaryFolder: detailText(first, "temporary_folder"),
    },
  };
}
