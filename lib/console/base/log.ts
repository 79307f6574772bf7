import { type Logger, type LoggerOptions, pino, stdTimeFunctions } from "pino";
import { rootCause } from "@/db/failures";
import { visible } from "@/lib/text/visible";
import { perProcess } from "./per-process";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
type Fields = Record<string, unknown>;

const SECRET_FIELD = /^(authorization|(set-)?cookies?|link|(.*[_-])?(token|password|secret))$/i;
const SECRET_IN_TEXT = /(\bBearer +|[?&](?:token|code|state)=|:\/\/[^\s/:@]*:(?=[^\s/@]*@))[^\s&@"]+/gi;
const REDACTED = "[redacted]";
const MAX_TEXT_LENGTH = 4000;
const MAX_UNREAD_BYTES = 2 ** 23;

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

/** pino's own `redact` matches exact paths only, and pino lets a field override a line's `level`, `time` and `msg`. */
function loggableFields(fields: Fields): Fields {
  try {
    return JSON.parse(
      JSON.stringify({ ...fields, level: undefined, time: undefined, msg: undefined }, loggable),
    ) as Fields;
  } catch {
    return { fields: "(circular)" };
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

function writeToStderr(line: string): void {
  const stderr: NodeJS.WriteStream & { _handle?: { setBlocking?(on: boolean): void } } = process.stderr;
  // A reader that has stalled must not fill the memory.
  if (stderr.writableLength > MAX_UNREAD_BYTES) return void droppedLines++;
  droppedLines = 0;
  // Starting a child that shares the pipe makes it blocking, and then a stalled reader would hang the console.
  if (!stderr.isTTY) stderr._handle?.setBlocking?.(false);
  stderr.write(stderr.isTTY ? `${terminalLine(line)}\n` : line);
}

export function createLog(write: (line: string) => void): Logger {
  const chosen = LOG_LEVELS.find((level) => level === process.env.SANDBOX_AUDIT_LOG_LEVEL);
  const options: LoggerOptions = {
    // Someone who watches a terminal wants to hear of trouble, not of every request.
    level: chosen ?? (process.stderr.isTTY ? "warn" : "info"),
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    serializers: { err: (described) => described },
    // pino would put the message last, where a reader finds it only after all the fields.
    hooks: {
      logMethod([fields, msg], method) {
        method.call(this, { msg: loggable("msg", msg), ...loggableFields(fields as Fields) });
      },
    },
    mixin: () => ({ dropped_lines: droppedLines || undefined }),
  };
  return pino(options, { write });
}

/** JSON lines on stderr, or plain ones on a terminal. Pass an error as `err`. */
export const log = perProcess("log", () => createLog(writeToStderr));
