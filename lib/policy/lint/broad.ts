import { parse as parseDomain } from "tldts";
import { AddressSet } from "../addresses";
import {
  isWholeHome,
  METADATA_ADDRESSES,
  METADATA_PORTS,
  wayOutThroughSocket,
  waysOutThrough,
} from "../breadth";
import { DEVICE_FOLDER } from "../file-zones";
import { ANY_LABEL, type Inspection } from "./inspection";

/** The largest private networks are 10.0.0.0/8 and fc00::/7. */
const WIDEST_PREFIX = { v4: 8, v6: 7 };

export function warnOfBreadth(inspection: Inspection): void {
  const check = (key: string, find: (entry: string) => string | false): void =>
    inspection.check(key, "too_broad", (entry) => find(entry) || undefined);

  check("fs_writes.allowed_prefixes", (path) => {
    const advice = "Name the folders that it writes to.";
    if (path === "/") return `lets the job write anywhere. ${advice}`;
    if (isWholeHome(path))
      return `lets the job write to a whole home, and so to what its owner runs. ${advice}`;
    const [way] = waysOutThrough("fs_write", path);
    return way !== undefined && `lets the job ${way.effect}. ${advice}`;
  });
  check("fs_reads.allowed_prefixes", (path) => {
    if (path === DEVICE_FOLDER)
      return "lets the job read every device, raw disks too. Name the devices it needs.";
    const [way] = waysOutThrough("fs_read", path);
    if (way) return `lets the job ${way.effect}. Remove it unless you know that this one is neither.`;
    return (
      (path === "/" || isWholeHome(path)) &&
      `lets the job read ${path === "/" ? "every file" : "a whole home"}, with any login or history that no block names. Name the folders that it reads.`
    );
  });
  check(
    "fs_reads.blocked_prefixes",
    (path) =>
      path === "/" && "blocks every file, so no job can start. Use extends: none, and list what is allowed.",
  );
  check(
    "network.mode",
    (mode) =>
      mode === "open" &&
      "lets the job send data to any public host, blocked ones too. Use allowlist, or at least blocklist.",
  );
  check(
    "network.allowed_domains",
    (domain) =>
      domain.startsWith("*.") &&
      isPublicSuffix(domain.slice(2)) &&
      "covers names that anyone can register. Name the hosts, or a domain that has one owner.",
  );
  check("network.allowed_addresses", (range) => {
    const advice = "Name the addresses and ports that the job needs.";
    if (isVast(range)) return `covers a large part of all addresses. ${advice}`;
    const listed = new AddressSet([range]);
    const isOpened = (address: string): boolean =>
      METADATA_PORTS.some(
        (port) =>
          listed.find(address, port) &&
          inspection.evaluator.judge({ kind: "net_connect", protocol: "tcp", address, port }).allowed,
      );
    const metadata = range.includes("/") && METADATA_ADDRESSES.find(isOpened);
    return !!metadata && `covers ${metadata}, where clouds hand out credentials. ${advice}`;
  });
  check(
    "network.allowed_listeners",
    (range) => isVast(range) && !/:\d+$/.test(range) && "opens every port to other machines. Add the port.",
  );
  check("network.allowed_unix_sockets", (path) => {
    const way = wayOutThroughSocket(path);
    return way !== undefined && `lets the job ${way.effect}. Remove it, or put a filter in front of it.`;
  });
}

/** Such as `com`, `co.uk` or `github.io`. */
function isPublicSuffix(domain: string): boolean {
  const options = { allowPrivateDomains: true, validateHostname: false };
  const { publicSuffix, isIcann, isPrivate } = parseDomain(`${ANY_LABEL}.${domain}`, options);
  return Boolean(isIcann || isPrivate) && (publicSuffix ?? "").length >= domain.length;
}

function isVast(range: string): boolean {
  const [address = "", length = ""] = range.split("/");
  return parseInt(length) < (address.includes(":") ? WIDEST_PREFIX.v6 : WIDEST_PREFIX.v4);
}
