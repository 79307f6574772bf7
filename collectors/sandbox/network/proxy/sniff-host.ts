import { METHODS } from "node:http";
import { readAuthority, readHost } from "@/lib/node/net/targets";
import { isTls, serverNames } from "./client-hello";

export const MAX_SNIFFED_BYTES = 65_536;

/** The names that a client's first bytes ask the server for. */
export interface SniffedHost {
  protocol: "tls" | "http" | "other";
  /** Undefined when they cannot be read, and so might be any. */
  names: string[] | undefined;
}

const OTHER: SniffedHost = { protocol: "other", names: [] };

export function nameInAuthority(authority: string): string {
  return readAuthority(authority, 80)?.host ?? readHost(authority);
}

function readTls(bytes: Buffer): SniffedHost | undefined {
  try {
    const names = serverNames(bytes);
    return names && { protocol: "tls", names: names.map(readHost) };
  } catch {
    return { protocol: "tls", names: undefined };
  }
}

/** Waits only for what can still become a request, since other protocols' clients wait for an answer. */
function readHttp(bytes: Buffer): SniffedHost | undefined {
  const text = bytes.toString("latin1").replace(/^[\r\n]+/, "");
  const lineEnd = text.indexOf("\n");
  if (lineEnd < 0) {
    const mayBeRequest = METHODS.some((method) => `${method} `.startsWith(text.slice(0, method.length + 1)));
    return mayBeRequest ? undefined : OTHER;
  }
  const [, resource = "", version = ""] = text.slice(0, lineEnd).split(/[ \t]+/);
  if (!/^HTTP\//i.test(version)) return OTHER;
  const headEnd = text.search(/\n\r?\n/);
  if (headEnd < 0) return undefined;

  const headers = text.slice(0, headEnd).replace(/\r?\n[ \t]/g, " ");
  const authorities = [...headers.matchAll(/^host[ \t]*:(.*)$/gim)].map(([, value = ""]) => value.trim());
  const inResource = /^(?:[a-z]+:\/\/)?([^/?#*]+)/i.exec(resource)?.[1] ?? "";
  return { protocol: "http", names: [inResource, ...authorities].filter(Boolean).map(nameInAuthority) };
}

/** Undefined while more bytes are needed. */
export function sniffHost(bytes: Buffer): SniffedHost | undefined {
  const tls = isTls(bytes);
  if (tls === undefined) return undefined;
  const sniffed = tls ? readTls(bytes) : readHttp(bytes);
  if (sniffed || bytes.length < MAX_SNIFFED_BYTES) return sniffed;
  return { protocol: tls ? "tls" : "http", names: undefined };
}
