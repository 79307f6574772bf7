import { rootCause } from "@/db/failures";
import { visible } from "@/lib/text/visible";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
type Level = Exclude<(typeof LOG_LEVELS)[number], "silent">;
type Fields = Record<string, unknown>;

const SECRET_FIELD = /^(authorization|(set-)?cookies?|link|(.*[_-])?(token|password|secret))$/i;
const SECRET_IN_TEXT = /(\bBearer +|[?&](?:token|code|state)=|:\/\/[^\s/:@]*:(?=[^\s/@]*@))[^\s&@"]+/gi;
const REDACTED = "[redacted]";
const MAX_TEXT_LENGTH = 4000;
const MAX_UNREAD_BYTES = 2 ** 23;

function isWanted(level: Level): boolean {
  // Someone who watches a terminal wants to hear of trouble, not of every request.
  const least = process.env.SANDBOX_AUDIT_LOG_LEVEL || (process.stderr.isTTY ? "warn" : "info");
  return LOG_LEVELS.indexOf(level) >= (LOG_LEVELS as readonly string[]).indexOf(least);
}

/** Only the root cause, since the query builder's own error quotes the query's parameters. */
function describeError(error: Error): Fields {
  const cause = rootCause(error);
  if (!(cause instanceof Error)) return { message: String(cause) };
  const { name, message, stack, code } = cause as NodeJS.ErrnoException;
  return { type: name, message, code, stack };
}

/** A safety net: callers should pass no secret in the first place. */
function loggable(key: string, value: unknown): unknown {
  if (SECRET_FIELD.test(key)) return REDACTED;
  if (value instanceof Error) return describeError(value);
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "string") return value;
  return value.slice(0, MAX_TEXT_LENGTH).replace(SECRET_IN_TEXT, `$1${REDACTED}`);
}

export function jsonLine(level: Level, fields: Fields, msg: string): string {
  const head = { level, time: new Date().toISOString(), msg };
  try {
    return JSON.stringify({ ...head, ...fields, ...head }, loggable);
  } catch {
    return JSON.stringify({ ...head, fields: "(circular)" }, loggable);
  }
}

export function terminalLine(json: string): string {
  const { level, time, msg, err, ...fields } = JSON.parse(json) as Fields;
  const { stack, message = err } = (err ?? {}) as Fields;
  const pairs = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  const cause = (level === "error" && stack) || message;
  const text = `${String(time).slice(11, 19)} ${level}: ${msg}${pairs.join("")}${cause ? ` (${cause})` : ""}`;
  return text.split("\n").map(visible).join("\n  ");
}

let droppedLines = 0;

/** Starting a child that shares the pipe makes it blocking, and then a stalled reader would hang the console. */
function unblockPipe(): void {
  const { isTTY, _handle } = process.stderr as {
    isTTY: boolean;
    _handle?: { setBlocking?(on: boolean): void };
  };
  if (!isTTY) _handle?.setBlocking?.(false);
}

const writer =
  (level: Level) =>
  (fields: Fields, message: string): void => {
    if (!isWanted(level)) return;
    // A reader that has stalled must not fill the memory.
    if (process.stderr.writableLength > MAX_UNREAD_BYTES) return void droppedLines++;
    const json = jsonLine(
      level,
      droppedLines > 0 ? { ...fields, dropped_lines: droppedLines } : fields,
      message,
    );
    droppedLines = 0;
    unblockPipe();
    process.stderr.write(`${process.stderr.isTTY ? terminalLine(json) : json}\n`);
  };

/** JSON lines on stderr, or plain ones on a terminal. Pass an error as `err`. */
export const log = {
  debug: writer("debug"),
  info: writer("info"),
  warn: writer("warn"),
  error: writer("error"),
};
