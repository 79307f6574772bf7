// Turns a tunnel into HTTP requests that the proxy can judge and change.
import { once } from "node:events";
import { TLSSocket } from "node:tls";
import { isAddress, type Target } from "@/lib/node/net/targets";
import { isStandIn } from "@/lib/policy/addresses";
import type { Claim } from "../claims";
import type { Interception } from "../interception/interception";
import type { Client } from "./client";
import { Origin, type OpenTunnel } from "./origin";
import type { SniffedHost } from "./sniff-host";

/** Whom the client means: the name that it asks the server for, or else what it connected to. */
export function targetInside(
  { destination }: Claim,
  { host, port }: Target,
  { names = [] }: SniffedHost,
): Target {
  const dialled = destination && !isStandIn(destination.address) ? destination.address : host;
  return { host: names.find((name) => !isAddress(name)) ?? dialled, port };
}

/** Set unless the address is known to be one of that name's. */
export function chosenAddress({ destination }: Claim, { host }: Target, named: Target): string | undefined {
  if (destination) return destination.hosts.includes(named.host) ? undefined : destination.address;
  return isAddress(host) ? host : undefined;
}

export async function intercept(
  client: Client,
  interception: Interception,
  { isSecure, ...target }: Target & { isSecure: boolean },
  tunnel: OpenTunnel,
): Promise<void> {
  const origin = new Origin(target, isSecure ? interception.trusted : undefined, tunnel);
  if (!isSecure) return client.serveInside(client.socket, origin);
  const secureContext = await interception.authority.contextFor(target.host);
  if (client.socket.destroyed) return;
  const inside = new TLSSocket(client.socket, { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] });
  inside.on("error", () => inside.destroy());
  // Before the handshake ends, and after it where a pin is checked, a client that distrusts us only hangs up.
  inside.once("end", () => inside.bytesRead === 0 && inside.destroy());
  inside.once(
    "close",
    () => inside.bytesRead === 0 && !client.isHalted() && interception.noteDistrust(client.claim, target),
  );
  await once(inside, "secure").then(
    () => client.serveInside(inside, origin),
    () => undefined,
  );
}
