import ipaddr from "ipaddr.js";

/** The listener sets this on every request, over whatever the client sent. */
export const CLIENT_HEADER = "x-sandbox-audit-client";

type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type AddressRange = [network: Address, prefixLength: number];

/** An address or a CIDR range. Undefined when it is neither. */
export function parseRange(text: string): AddressRange | undefined {
  const [network = ""] = text.split("/");
  // The library would read `10.1` as 10.0.0.1.
  if (!ipaddr.IPv4.isValidFourPartDecimal(network) && !ipaddr.IPv6.isValid(network)) return undefined;
  if (network !== text) return ipaddr.isValidCIDR(text) ? ipaddr.parseCIDR(text) : undefined;
  const address = ipaddr.process(text);
  return [address, address.kind() === "ipv4" ? 32 : 128];
}

/** Some proxies add the client's port. */
function parseHop(text: string): Address | undefined {
  const bare = text.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2");
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

/**
 * Who to hold to a limit. Each trusted proxy vouches for the hop before it, so X-Forwarded-For is read
 * from its end, and only as far as the first stranger. An IPv6 client owns a whole /64.
 */
export function clientAddress(peer: string, forwardedFor: string, proxies: readonly AddressRange[]): string {
  const isProxy = (address: Address): boolean =>
    proxies.some((range) => range[0].kind() === address.kind() && address.match(range));
  const hops = forwardedFor.split(",");
  let client = parseHop(peer);
  if (!client) return "unknown";
  while (isProxy(client)) {
    const earlier = parseHop(hops.pop() ?? "");
    if (!earlier) break;
    client = earlier;
  }
  if (client instanceof ipaddr.IPv4) return client.toString();
  return `${new ipaddr.IPv6([...client.parts.slice(0, 4), 0, 0, 0, 0]).toString()}/64`;
}
