import { writeOpOf } from "../file-calls";
import type { Action, RawEvent, RawEventSink } from "../raw-event";
import { bareUrl, networkTarget } from "../targets";
import { pidOf } from "../values";

const OPEN = "<sandbox_violations>";
const CLOSE = "</sandbox_violations>";
const MAX_LINE_LENGTH = 2 ** 20;

/** A log may put its own prefix on each line. macOS writes `program(pid) deny(1)`. */
const DENIAL = /(?:^|\s)(?:(\S{1,255})\((\d+)\) )?deny(?:\(\d+\))?(?:\s+(.*))?$/;
// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;
/** What `run` escapes so that a target cannot pass for a tag or a reason. */
const ESCAPED = /\\x(3c|3e|28|20)/g;
/** The rest of a JSON string that goes on with a denial. */
const QUOTED_BLOCK = /^(?:\\r)?\\n\s*deny\b(?:[^"\\]|\\.)*/;
const NEVER_CLOSED = "This block is never closed, so it may be cut short.";

function actionOf(verb: string, target: string, reasons: string): Action {
  if (verb.startsWith("file-read")) return { kind: "fs_read", target };
  if (verb.startsWith("file-write")) return { kind: "fs_write", target, detail: { op: writeOpOf(verb) } };
  if (verb.startsWith("process-exec")) return { kind: "process_exec", target };
  switch (verb) {
    case "network-outbound":
      return {
        kind: reasons.startsWith("name lookup") ? "dns_query" : "net_connect",
        target: networkTarget(target),
      };
    case "http-request":
      return { kind: "net_connect", target: networkTarget(target.replace(/^[A-Z]+ /, "")) };
    case "network-bind":
      return { kind: "net_listen", target };
    case "process-fork":
      if (reasons.startsWith("nested too deeply")) return { kind: "process_depth", target };
      return { kind: reasons.startsWith("too many children") ? "process_fanout" : "process_spawn", target };
    case "code":
      return { kind: "finding", target };
    case "capability":
      return { kind: "capability", target };
    case "other":
      return { kind: "other", target };
  }
  if (/^\w+$/.test(verb) && target === "") return { kind: "syscall", target: verb };
  // On Linux, srt reports only the calls that would write.
  if (/^\w+$/.test(verb) && target.startsWith("/"))
    return { kind: "fs_write", target, detail: { op: writeOpOf(verb), syscall: verb } };
  return { kind: "other", target: `${verb} ${target}`.trim() };
}

/** A reason may hold brackets of its own. */
function splitReason(text: string): [string, string] {
  let depth = 0;
  for (let at = text.length - 1; at >= 0 && text.endsWith(")"); at--) {
    depth += text[at] === ")" ? 1 : text[at] === "(" ? -1 : 0;
    if (depth > 0) continue;
    if (at === 0 || text[at - 1] === " ") return [text.slice(0, at).trimEnd(), text.slice(at + 1, -1)];
    break;
  }
  return [text, ""];
}

function rawEventOf([, program, pid, rest = ""]: RegExpExecArray): RawEvent {
  const text = rest.replace(/\b\w{1,20}:\/\/\S+/g, bareUrl);
  const [denied, reason] = splitReason(text);
  const [, verb = "", written = ""] = /^(\S*)\s*(.*)$/.exec(denied) ?? [];
  const target = written.replace(ESCAPED, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  const action = actionOf(verb, target, reason);
  const unlisted = Number(/^(\d{1,15}) more not listed$/.exec(reason)?.[1]) || undefined;
  return {
    ...action,
    allowed: false,
    blocked: !/(^|, )not blocked$/.test(reason),
    count: unlisted,
    pid: pidOf(pid),
    detail: {
      ...action.detail,
      program,
      reason: reason || undefined,
      message: unlisted ? `${unlisted} more denials were not listed` : undefined,
    },
    record: { line: `deny ${text}`.trim() },
  };
}

/** A block inside a JSON string, as in an agent's transcript, has its line ends escaped. */
function unescaped(block: string): string {
  try {
    return JSON.parse(`"${block}"`);
  } catch {
    return block;
  }
}

/** Finds the blocks in any text, and reads their lines. */
export class ViolationBlocks {
  hasSeenBlock = false;
  private line = 1;
  private partial = "";
  private isTooLong = false;
  private openedOn: number | undefined;

  constructor(private readonly sink: Pick<RawEventSink, "rawEvent" | "bad">) {}

  write(text: string): void {
    const pieces = text.split("\n");
    for (const [index, piece] of pieces.entries()) {
      this.isTooLong ||= this.partial.length + piece.length > MAX_LINE_LENGTH;
      this.partial = this.isTooLong ? "" : this.partial + piece;
      if (index < pieces.length - 1) this.endLine();
    }
  }

  end(): void {
    this.endLine();
    if (this.openedOn) this.sink.bad(this.openedOn, NEVER_CLOSED);
  }

  private endLine(): void {
    if (this.isTooLong) this.sink.bad(this.line, "This line is longer than 1 MB, and was not searched.");
    else if (this.openedOn || this.partial.includes(OPEN)) this.read(this.partial.replace(COLOUR, ""));
    [this.partial, this.isTooLong] = ["", false];
    this.line++;
  }

  private read(line: string): void {
    const [before = "", ...blocks] = line.split(OPEN);
    if (this.openedOn) {
      const [inside = "", ...after] = before.split(CLOSE);
      // What stands before a tag may be only the log's prefix.
      this.readDenial(inside, after.length === 0 && blocks.length === 0);
      if (after.length > 0) this.openedOn = undefined;
    }
    for (const block of blocks) {
      const [inside = "", ...after] = block.split(CLOSE);
      const cutShort = after.length === 0 ? QUOTED_BLOCK.exec(inside)?.[0] : undefined;
      const goesOn = after.length === 0 && !cutShort;
      // Prose that mentions the tag opens nothing.
      if (goesOn && !/^\s*(deny\b|$)/.test(inside)) continue;
      if (cutShort) this.sink.bad(this.line, NEVER_CLOSED);
      this.hasSeenBlock = true;
      this.openedOn = goesOn ? this.line : undefined;
      for (const each of unescaped(cutShort ?? inside).split("\n")) this.readDenial(each, false);
    }
  }

  private readDenial(text: string, mustBeOne: boolean): void {
    const denial = DENIAL.exec(text.trim().replace(/[\u2028\u2029]/g, " "));
    if (denial) this.sink.rawEvent(rawEventOf(denial));
    else if (mustBeOne && text.trim() !== "") this.sink.bad(this.line, 'A line in a block must say "deny".');
  }
}
