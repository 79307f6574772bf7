import { isIP } from "node:net";
import { isWildcard, normalAddress } from "@/lib/policy/addresses";
import { normalHost } from "@/lib/policy/hosts";

/** Where a job asks to go. */
export interface Target {
  /** A name or an address in normal form, or else the text as it came, which the policy denies. */
  host: string;
  port: number;
}

const MAX_NAME_LENGTH = 255;
export const LOOPBACK_ADDRESSES = ["127.0.0.1", "::1"];

/** Brings every spelling of a name or an address, such as `0x7f.1` or `[::ffff:7f00:1]`, to one form. */
export function readHost(text: string): string {
  const bare = text.replace(/^\[(.*)\]$/, "$1");
  const host = isIP(bare) === 6 && !bare.includes("%") ? bare : normalHost(text);
  if (host === undefined) return text.slice(0, MAX_NAME_LENGTH);
  if (!isIP(host)) return host;
  // The URL parser first, because `::1.2.3.4` is not the mapped address that ipaddr.js takes it for.
  const address = normalAddress(isIP(host) === 6 ? new URL(`http://[${host}]`).hostname.slice(1, -1) : host);
  // The kernel reads "any address" as "this machine".
  return isWildcard(address) ? (address === "::" ? "::1" : "127.0.0.1") : address;
}

/** Reads `host:port`. A user name and password in front are dropped. */
export function readAuthority(text: string, defaultPort?: number): Target | undefined {
  const match = /^(\[[^\]]+\]|[^:/?#]+)(?::(\d{0,5}))?$/.exec(text.slice(text.lastIndexOf("@") + 1));
  const port = match?.[2] ? Number(match[2]) : defaultPort;
  return match?.[1] && port && port <= 0xffff ? { host: readHost(match[1]), port } : undefined;
}

export function isAddress(host: string): boolean {
  return isIP(host) !== 0 && !host.includes("%");
}

/** The addresses of a host that needs no lookup. */
export function fixedAddresses(host: string): string[] | undefined {
  if (host === "localhost") return LOOPBACK_ADDRESSES;
  return isAddress(host) ? [host] : undefined;
}
