import { normalPath } from "@/lib/policy/recorded";

const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "ws:": 80, "https:": 443, "wss:": 443 };

export function endpoint(host: string, port: number | string | undefined): string {
  return port === undefined ? host : `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** Without credentials, query or fragment. Plain text is cut too, since a denied URL may be a malformed one. */
export function bareUrl(text: string): string {
  const parsed = text.includes("://") && URL.canParse(text) ? new URL(text) : undefined;
  if (parsed) return `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
  return text.replace(/[?#].*/s, "").replace(/^(\w+:\/\/)?[^/]*@/, "$1");
}

/** `host:port` for a URL. A host or a socket's path stays as it is. */
export function networkTarget(text: string): string {
  if (!text.includes("://") || !URL.canParse(text)) return /^(unix:|[/@])/.test(text) ? text : bareUrl(text);
  const { hostname, port, protocol } = new URL(text);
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
