import ipaddr from "ipaddr.js";
import { normalHost } from "../hosts";
import { quoted } from "./error";

// Each function here gives the normal form of a value as people write it. A value that could be read in
// two ways, or that would silently match nothing, is refused.

/** Its message continues a sentence that starts with the value. */
export class BadValue extends Error {}

export function refuseIf(condition: boolean, reason: string): void {
  if (condition) throw new BadValue(reason);
}

const ANCHORED = /^(?:\/|[~.](?:\/|$))/;

function tidyPath(text: string): string {
  refuseIf(
    /^~[^/]/.test(text),
    "names another user's home. Write the full path; ~ alone is the collector's HOME.",
  );
  refuseIf(
    /\$[{A-Za-z_]|%[A-Z_]{3,}%/.test(text),
    "has a variable, which is not expanded. Write ~ for HOME, or the full path.",
  );
  refuseIf(text.includes("\\"), "has a backslash. Separate folders with /.");
  const [first = "", ...rest] = text.split("/");
  const components = [first, ...rest.filter((component) => component !== "" && component !== ".")];
  refuseIf(components.includes(".."), "has a .. in it. Write the path that it leads to.");
  return components.join("/") || "/";
}

export function normalPathPattern(text: string): string {
  const path = tidyPath(text);
  refuseIf(path.includes("?"), "has a ?. The wildcards are * within a name, and ** for any folders.");
  refuseIf(!ANCHORED.test(path), "must start with /, with ~/ for HOME, or with ./ for the scratch folder.");
  refuseIf(/[^/]\*\*|\*\*[^/]/.test(path), "has ** within a name. Write * there, or ** between two slashes.");
  // A path covers everything below it anyway.
  return path.replace(/(\/\*\*)+$/, "") || "/";
}

export function normalPath(text: string): string {
  refuseIf(
    /[*?]/.test(tidyPath(text)),
    "has a wildcard. Name the folder: a prefix covers everything below it.",
  );
  return normalPathPattern(text);
}

export function normalProtectedPath(text: string): string {
  if (ANCHORED.test(text)) return normalPathPattern(text);
  const path = tidyPath(text);
  // `**` is understood only where it stands between a start and one last name.
  const partlyWild = path
    .replace(/(?<=.)\/\*\*(?=\/[^/*]+$)/, "")
    .split("/")
    .some((component) => component !== "*" && /[*?]/.test(component));
  refuseIf(
    partlyWild,
    `has a wildcard within a name. For that, write ${quoted(`./**/${path.replace(/^\*\*\//, "")}`)}.`,
  );
  return path;
}

export function normalProgram(text: string): string {
  if (text.startsWith("/")) return normalPath(text);
  refuseIf(/[/\\*?]/.test(text), "must be a program's file name, such as sudo, or its absolute path.");
  refuseIf(/[\s,;]/.test(text), "must be one program, with no arguments.");
  return text;
}

export function normalSocketPath(text: string): string {
  return text.startsWith("@") ? text : normalPath(text.replace(/^unix:\/\//, ""));
}

export function normalDomain(text: string): string {
  const name = text.replace(/^[a-z][a-z0-9+]*:\/\//i, "").replace(/\/$/, "");
  const wildcard = name.startsWith("*.") ? "*." : "";
  const bare = name.slice(wildcard.length);
  const isAddress = "is an address. Addresses go in network.allowed_addresses or network.blocked_addresses.";
  refuseIf(/^(?:[\d.]+(?:$|[/:])|\[|[\da-f]*:[\da-f]*:)/i.test(bare), isAddress);
  refuseIf(name === "*", "would match every host. Use network.mode for that.");
  refuseIf(
    bare.startsWith("."),
    `starts with a dot. For the names below a domain, write ${quoted(`*${bare}`)}.`,
  );
  refuseIf(bare.includes("*"), "has a wildcard that is not a leading *. as in *.example.org.");
  refuseIf(bare.includes("/"), "has a path. A rule covers a whole host, so give only its name.");
  refuseIf(/:\d+$/.test(bare), "has a port. Give only the name; ports go in network.allowed_ports.");
  const host = normalHost(bare);
  if (host === undefined) throw new BadValue("is not a domain name.");
  refuseIf(/^[\d.]+$/.test(host), isAddress);
  return wildcard + host;
}

export function normalAddressRule(text: string): string {
  const withPort = /^(\[.*|[^:]*):(\d+)$/.exec(text);
  const [written = "", length, ...extra] = (withPort?.[1] ?? text).replace(/^\[(.*)\]/, "$1").split("/");
  // Stricter than the C library, which reads 010.0.0.1 as octal and 10.1 as 10.0.0.1.
  const isV4 = ipaddr.IPv4.isValidFourPartDecimal(written);
  const isV6 = !written.includes("%") && ipaddr.IPv6.isValid(written);
  refuseIf(
    (!isV4 && !isV6) || extra.length > 0,
    "is not an IP address or CIDR, such as 127.0.0.1:5432, 10.0.0.0/8 or [::1]:5432.",
  );
  const bits = isV4 ? 32 : 128;
  const badLength = length !== undefined && (!/^\d+$/.test(length) || Number(length) > bits);
  refuseIf(badLength, `needs a prefix length from 0 to ${bits}.`);

  const range = ipaddr.parse(written).toString() + (length === undefined ? "" : `/${Number(length)}`);
  if (!withPort) return range;
  const port = Number(withPort[2]);
  refuseIf(port < 1 || port > 65535, "needs a port from 1 to 65535.");
  return isV4 ? `${range}:${port}` : `[${range}]:${port}`;
}

export function normalInteger(text: string, least: number, most: number): number {
  const value = /^\+?\d+(?:\.0{1,2})?$/.test(text) ? Number(text) : NaN;
  refuseIf(!(value >= least && value <= most), `must be a whole number from ${least} to ${most}.`);
  return value;
}

export function normalHostPattern(text: string): string {
  refuseIf(!/^[\w.*-]+$/.test(text), "must be one machine's name, such as build-7 or build-*.");
  return text.toLowerCase();
}

export function normalVariablePattern(text: string): string {
  refuseIf(!/^[\w.*-]+$/.test(text), "must be one variable's name, with no value, such as MODE or MYAPP_*.");
  return text;
}

export function normalLabel(text: string): string {
  refuseIf(text.indexOf("=") < 1, "must be KEY=VALUE, as it is given to --label.");
  refuseIf(/^[^=]*(\s=|=\s)/.test(text), "has a space beside the =. Write KEY=VALUE.");
  return text;
}
