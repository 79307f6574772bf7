import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { AddressSet, isInternal } from "@/lib/policy/addresses";
import { AppError } from "../base/errors";
import type { Destination } from "../base/runtime";

/** Mapped and NAT64 addresses count as IPv4. The rest of IPv6 is unassigned, or an old spelling of IPv4. */
const ROUTED = new AddressSet(["0.0.0.0/0", "2000::/3"]);

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
}

/** Also the machine's own public addresses, which are reached without passing its firewall. */
export function isInternalDestination(address: string, own = ownAddresses()): boolean {
  return isInternal(address) || !ROUTED.find(address, 1) || Boolean(new AddressSet(own).find(address, 1));
}

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$/, "$1");
}

export function internalAddressMessage(host: string, address: string): string {
  const finding = host === address ? `${host} is` : `${host} resolves to ${address}, which is`;
  return `${finding} an internal address. Allow internal addresses for this webhook to send there`;
}

/** Tells the admin at once what needs no lookup. Every attempt judges the destination again. */
export function refuseInternalLiteral({ url, allowInternal }: Destination): void {
  const host = hostOf(url);
  const address = host === "localhost" ? "127.0.0.1" : host;
  if (allowInternal || !isIP(address) || !isInternalDestination(address)) return;
  throw new AppError("invalid", `url: ${internalAddressMessage(host, address)}.`);
}
