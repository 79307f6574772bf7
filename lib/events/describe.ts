import { visible } from "../text/visible";
import type { EventKind, Observation } from "./types";

/** A piece of a sentence, already passed through `visible`. `code` is set in monospace. */
export interface SentencePart {
  type: "text" | "code";
  value: string;
}

/** As much of an event as its sentence needs. `raw_detail` comes from outside, in any shape. */
export type Describable = Pick<Observation, "kind" | "path_or_addr" | "allowed" | "blocked"> & {
  count?: number;
  raw_detail?: unknown;
};

interface Facts {
  event: Describable;
  actor: SentencePart;
  target: SentencePart;
  home?: string | null;
  string(key: string): string | undefined;
  number(key: string): number | undefined;
  flag(key: string): boolean;
}

const text = (value: string): SentencePart => ({ type: "text", value: visible(value) });
const code = (value: string): SentencePart => ({ type: "code", value: visible(value) });
const figure = (value: number): string => value.toLocaleString("en-US");
const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1) || path;

/** `path` with the folder `home` written as `~`. */
export function withTilde(path: string, home?: string | null): string {
  const folder = home?.replace(/\/$/, "");
  if (!folder) return path;
  return path === folder || path.startsWith(`${folder}/`) ? `~${path.slice(folder.length)}` : path;
}

const WRITE_VERBS = new Map([
  ["create", "create"],
  ["mkdir", "create the folder"],
  ["remove", "remove"],
  ["rename", "rename"],
  ["link", "make a hard link involving"],
  ["symlink", "make the symbolic link"],
  ["metadata", "change the metadata of"],
  ["truncate", "truncate"],
]);

const CAPABILITY_VERBS = new Map([
  ["http", "request"],
  ["native_code", "load the native code"],
  ["dynamic_code", "make code from a string with"],
]);

function verdictOf({ event: { allowed, blocked }, flag }: Facts): string {
  if (blocked) return "Blocked.";
  if (flag("killed")) return "The process was killed, which may not have stopped the call.";
  return allowed ? "Allowed." : "Against policy, but not blocked.";
}

// The collector sees calls and not their results, so even an allowed one is only an attempt.
function attempt(facts: Facts, verb: string, place: SentencePart[] = []): SentencePart[] {
  const { event, actor, target } = facts;
  const times = event.count && event.count > 1 ? ` ${figure(event.count)} times` : "";
  return [actor, text(` tried to ${verb} `), target, ...place, text(`${times}. ${verdictOf(facts)}`)];
}

/** The label leads, so that no length of the job's own text can push it out of sight. */
function capabilityUse(facts: Facts): SentencePart[] {
  const [runtime, file, line] = [facts.string("runtime"), facts.string("file"), facts.number("line")];
  const verb = CAPABILITY_VERBS.get(facts.string("capability") ?? "") ?? "use the capability";
  const source = file && withTilde(file, facts.home) + (line === undefined ? "" : `:${line}`);
  const sentence = attempt(
    runtime ? { ...facts, actor: code(runtime) } : facts,
    verb,
    source ? [text(" at "), code(source)] : [],
  );
  return facts.flag("self_reported") ? [text("Self-reported: "), ...sentence] : sentence;
}

function overLimit(facts: Facts, what: string): SentencePart[] {
  const limit = facts.number("limit");
  const over = limit === undefined ? "" : `, over the limit of ${figure(limit)}`;
  return [ownProgram(facts), text(` ${what}${over}. ${verdictOf(facts)}`)];
}

function ownProgram({ event, actor }: Facts): SentencePart {
  return event.path_or_addr ? code(baseName(event.path_or_addr)) : actor;
}

function notice(facts: Facts, lead: string): SentencePart[] {
  const message = facts.string("message")?.trim();
  if (!message) return [text(`${lead}: `), facts.target, text(".")];
  return [text(/[.!?]$/.test(message) ? message : `${message}.`)];
}

function finding(facts: Facts): SentencePart[] {
  const [excerpt, cell, line] = [facts.string("excerpt"), facts.number("cell"), facts.number("line")];
  const sentence = notice(facts, "A check reported");
  if (!excerpt) return sentence;
  const place = withTilde(facts.string("file") ?? facts.event.path_or_addr, facts.home);
  const within = (cell === undefined ? "" : `, cell ${cell}`) + (line === undefined ? "" : `, line ${line}`);
  const source = place ? [text(" In "), code(place), text(`${within}: `)] : [text(" ")];
  return [...sentence, ...source, code(excerpt)];
}

function ending(facts: Facts): string {
  if (facts.flag("left_running")) return "was still running when the job finished, and was ended";
  const signal = facts.string("signal") ?? facts.number("signal");
  if (signal !== undefined) return `was ended by ${typeof signal === "number" ? "signal " : ""}${signal}`;
  const status = facts.number("exit_code");
  return status === undefined ? "exited" : `exited with status ${status}`;
}

const SENTENCES: Record<EventKind, (facts: Facts) => SentencePart[]> = {
  fs_read: (facts) => {
    if (facts.flag("folded")) return attempt(facts, "read files under");
    // `access` is from a source that does not say whether the file was read or written.
    const op = facts.string("op");
    return attempt(facts, op === "list" || op === "access" ? op : "read");
  },
  fs_write: (facts) => attempt(facts, WRITE_VERBS.get(facts.string("op") ?? "") ?? "write to"),
  net_connect: (facts) => {
    const [method, path] = [facts.string("method"), facts.string("url_path")];
    if (!method || !path) return attempt(facts, "connect to");
    return attempt({ ...facts, target: code(`${method} ${facts.event.path_or_addr}${path}`) }, "send");
  },
  net_listen: (facts) => attempt(facts, "listen on"),
  dns_query: (facts) => attempt(facts, "look up"),
  process_exec: (facts) => attempt(facts, "run"),
  process_spawn: (facts) => {
    const { event } = facts;
    const count = event.count ?? 1;
    const children = count > 1 ? `${figure(count)} child processes` : "a child process";
    if (event.allowed && !event.blocked) return [ownProgram(facts), text(` started ${children}.`)];
    return [ownProgram(facts), text(` tried to start ${children}. ${verdictOf(facts)}`)];
  },
  process_exit: (facts) => [ownProgram(facts), text(` ${ending(facts)}.`)],
  process_depth: (facts) => {
    const depth = facts.number("depth");
    return overLimit(
      facts,
      depth === undefined ? "was nested too deeply" : `was nested ${depth} levels deep`,
    );
  },
  process_fanout: (facts) => {
    const children = facts.number("children");
    return overLimit(facts, `had ${children === undefined ? "too many" : figure(children)} children at once`);
  },
  syscall: (facts) => attempt(facts, "make the system call"),
  capability: capabilityUse,
  resource_limit: (facts) => notice(facts, "The job reached a limit"),
  degradation: (facts) => notice(facts, "Protection was reduced"),
  finding,
  other: (facts) => [
    ...notice(facts, "The sender reported"),
    ...(facts.event.blocked ? [text(" Blocked.")] : []),
  ],
};

function factsOf(event: Describable, home?: string | null): Facts {
  const field = (key: string): unknown =>
    typeof event.raw_detail === "object" && event.raw_detail !== null
      ? Reflect.get(event.raw_detail, key)
      : undefined;
  const string = (key: string): string | undefined => {
    const value = field(key);
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  const program = string("program");
  return {
    event,
    actor: program ? code(baseName(program)) : text("The job"),
    target: event.path_or_addr ? code(withTilde(event.path_or_addr, home)) : text("an unknown target"),
    home,
    string,
    number: (key) => {
      const value = field(key);
      return typeof value === "number" && Number.isFinite(value) ? value : undefined;
    },
    flag: (key) => field(key) === true,
  };
}

/** The event as a sentence in parts, so that a page need not look for backticks in hostile text. */
export function describeEventParts(event: Describable, home?: string | null): SentencePart[] {
  return SENTENCES[event.kind](factsOf(event, home));
}

/** The event as one safe line, such as "`cat` tried to read `~/.ssh/id_ed25519`. Blocked." */
export function describeEvent(event: Describable, home?: string | null): string {
  return describeEventParts(event, home)
    .map(({ type, value }) => (type === "code" ? `\`${value}\`` : value))
    .join("");
}
