import ipaddr from "ipaddr.js";
import { normalAddress } from "../addresses";
import type { Attempt, HttpRequest } from "../attempt";
import { expandPath, type RunContext } from "../context";
import { normalHost } from "../hosts";
import { quoted } from "../parse/error";
import { isAnchored } from "../protected-paths";

export const PATH_ACTIONS = ["read", "write", "list", "exec"] as const;
export type PathAction = (typeof PATH_ACTIONS)[number];

export interface PathQuestion {
  about: "path";
  /** Starts with `/`, `~` or `.`, as in a policy. */
  path: string;
  /** With none, both reading and writing are asked about. */
  action?: PathAction;
  /** The rest are facts from the disk. Without them it is taken to be a file that exists. */
  exists?: boolean;
  isFolder?: boolean;
  /** The name that a link gave it. */
  requested?: string;
  foreign?: boolean;
  rootOnly?: boolean;
}

export type Question =
  | PathQuestion
  | { about: "host"; host: string; port: number; request?: HttpRequest }
  | { about: "address"; address: string; port: number; request?: HttpRequest }
  | { about: "socket"; path: string; exists?: boolean };

/** Text that names nothing a policy has a say in. */
export class QuestionError extends Error {
  override readonly name = "QuestionError";
}

const HTTPS_PORT = 443;
const SCHEME_PORTS = new Map([
  ["http", 80],
  ["ws", 80],
  ["https", HTTPS_PORT],
  ["wss", HTTPS_PORT],
  ["ftp", 21],
  ["ssh", 22],
  ["git", 9418],
  ["mysql", 3306],
  ["postgres", 5432],
  ["postgresql", 5432],
  ["redis", 6379],
]);
const FORMS =
  "Give a path (/data, ~/notes, ./out), a host, host:port, a URL with or without a method, an address, or unix:PATH.";

/** With an action the text is always a path. Without one, `data.csv` is a host and `./data.csv` a file. */
export function parseQuestion(written: string, action?: PathAction): Question {
  const text = written.trim();
  if (text === "") throw new QuestionError(FORMS);
  const [, method, url = ""] =
    (!action && /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) +(\S+)$/i.exec(text)) || [];
  if (method) return networkQuestion(url, method.toUpperCase());
  if (/^file:\/\/\//i.test(text)) return pathQuestion(pathOfFileUrl(text), action);
  const isUrl = /^[a-z][a-z\d+.-]*:\/\//i.test(text);
  const socket = /^unix:(?:\/\/(?=\/))?(.+)/is.exec(text)?.[1];
  if (action && (isUrl || socket)) {
    throw new QuestionError(`${quoted(text)} is not a file, so "${action}" does not apply to it.`);
  }
  if (socket) return { about: "socket", path: socket.startsWith("@") ? socket : anchored(socket) };
  if (action || (!isUrl && /^(?:[/~.]|[^.:/@]+\/)/.test(text))) return pathQuestion(text, action);
  return text.startsWith("@") ? { about: "socket", path: text } : networkQuestion(text);
}

function pathOfFileUrl(text: string): string {
  try {
    return decodeURIComponent(new URL(text).pathname);
  } catch {
    throw new QuestionError(`${quoted(text)} is not a valid URL. Give the path alone.`);
  }
}

function anchored(path: string): string {
  if (/^~[^/]/.test(path)) {
    throw new QuestionError(`${quoted(path)} names another user's home. Write the full path.`);
  }
  return isAnchored(path) ? path : `./${path}`;
}

function pathQuestion(text: string, action: PathAction | undefined): PathQuestion {
  const isProgramName = action === "exec" && !text.includes("/");
  return { about: "path", path: isProgramName ? `/usr/bin/${text}` : anchored(text), action };
}

function networkQuestion(text: string, method?: string): Question {
  if (ipaddr.IPv6.isValid(text)) return { about: "address", address: normalAddress(text), port: HTTPS_PORT };
  const [, scheme, name = "", writtenPort, path] =
    /^(?:([a-z][a-z\d+.-]*):\/\/)?(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)(?::(\d+))?(?:(\/[^?#]*)(?:[?#].*)?|[?#].*)?$/is.exec(
      text,
    ) ?? [];
  const host = name.startsWith("[") ? name.slice(1, -1) : normalHost(name);
  if (!host || (name.startsWith("[") && !ipaddr.IPv6.isValid(host))) {
    throw new QuestionError(`${quoted(text)} is not a path or a host. ${FORMS}`);
  }
  if (!scheme && ipaddr.isValidCIDR(text)) {
    throw new QuestionError(`${quoted(text)} is a range. Ask about one address in it.`);
  }
  const usualPort = SCHEME_PORTS.get(scheme?.toLowerCase().replace(/^git\+/, "") ?? "https");
  const port = writtenPort === undefined ? usualPort : Number(writtenPort);
  if (!port || port > 65535) throw new QuestionError(`${quoted(text)} needs a port from 1 to 65535.`);
  const isRequest = method !== undefined || /^https?$/i.test(scheme ?? "");
  const rest = { port, ...(isRequest && { request: { methods: [method ?? "GET"], path: path ?? "/" } }) };
  if (host === "localhost") return { about: "address", address: "127.0.0.1", ...rest };
  return ipaddr.isValid(host)
    ? { about: "address", address: normalAddress(host), ...rest }
    : { about: "host", host, ...rest };
}

/** With `~` and `.` filled in, and `..` taken out as if no link lay on the way. */
function absolutePath(written: string, context: RunContext): string {
  const components: string[] = [];
  for (const component of expandPath(written, context).split("/")) {
    if (component === "..") components.pop();
    else if (component !== "" && component !== ".") components.push(component);
  }
  return `/${components.join("/")}`;
}

export type AskedAction = PathAction | "connect";

/** What the gate would put to the evaluator if a job did this. */
export function attemptsFor(question: Question, context: RunContext): [AskedAction, Attempt][] {
  const connect = { kind: "net_connect", protocol: "tcp" } as const;
  switch (question.about) {
    case "path": {
      const actions = question.action ? [question.action] : (["read", "write"] as const);
      return actions.map((action) => [action, fileAttempt(question, action, context)]);
    }
    case "host":
      return [["connect", { ...connect, host: question.host, port: question.port }]];
    case "address":
      return [["connect", { ...connect, address: question.address, port: question.port }]];
    case "socket": {
      const path = question.path.startsWith("@") ? question.path : absolutePath(question.path, context);
      const listener = question.exists === false ? "none" : "other";
      return [["connect", { kind: "net_connect", protocol: "unix", path, listener }]];
    }
  }
}

function fileAttempt(question: PathQuestion, action: PathAction, context: RunContext): Attempt {
  const { exists = true, isFolder, requested, foreign, rootOnly } = question;
  const facts = { path: absolutePath(question.path, context), exists, foreign };
  if (action === "write") return { kind: "fs_write", op: exists ? "write" : "create", ...facts };
  // Running a file that is missing gets no further than looking for it.
  if (action === "exec" && exists) return { kind: "process_exec", path: facts.path, requested };
  // Looking for a missing file is never denied, so the useful answer is the one for when it is there.
  return {
    kind: "fs_read",
    op: action === "list" || isFolder ? "list" : "read",
    ...facts,
    exists: true,
    rootOnly,
  };
}
