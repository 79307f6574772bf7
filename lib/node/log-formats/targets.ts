import { normalPath } from "@/lib/policy/recorded/recorded";

const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "ws:": 80, "https:": 443, "wss:": 443 };
const MAX_HOST_LENGTH = 512;

/** Without its query or fragment. The parser takes quadratic time over a long host that is not ASCII. */
function urlOf(text: string): URL | undefined {
  const start = text.replace(/[?#].*/s, "");
  const mayHaveLongHost = start.split("/").some((part) => part.length > MAX_HOST_LENGTH);
  return start.includes("://") && !mayHaveLongHost && URL.canParse(start) ? new URL(start) : undefined;
}

export function endpoint(host: string, port: number | string | undefined): string {
  return port === undefined ? host : `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/**
 * A resolver connects a UDP socket to port 0 of each address that it found, to learn the route. Nothing is sent.
 * The caller rules out TCP and calls that send.
 */
export function isRouteProbe(target: string): boolean {
  return /^([\d.]+|\[[^\]]+\]):0$/.test(target);
}

/** Without credentials, query or fragment. Plain text is cut too, since a denied URL may be a malformed one. */
export function bareUrl(text: string): string {
  const parsed = urlOf(text);
  if (parsed) return `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
  return text.replace(/[?#].*/s, "").replace(/^(\w+:\/\/)?[^/]*@/, "$1");
}

/** `host:port` for a URL. A host or a socket's path stays as it is. */
export function networkTarget(text: string): string {
  const parsed = urlOf(text);
  if (!parsed) return /^(unix:|[/@])/.test(text) ? text : bareUrl(text);
  const { hostname, port, protocol } = parsed;
  const known = port || DEFAULT_PORTS[protocol];
  return hostname === "" ? bareUrl(text) : known ? `${hostname}:${known}` : hostname;
}

/** A relative path stays so when the working folder is not known. */
export function pathFrom(folder: string | undefined, path: string): string {
  return path.startsWith("/") || !folder ? path : (normalPath(`${folder}/${path}`) ?? path);
}

/** The words of a command that its source joined with spaces. */
export function wordsOf(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/^(["'])(.*)\1$/s, "$2"));
}
