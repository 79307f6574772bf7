import { once } from "node:events";
import type { Socket } from "node:net";
import { AppError } from "@/lib/console/base/errors";
import type { Connect } from "@/lib/console/base/runtime";
import { hostOf, internalAddressMessage, isInternalDestination } from "@/lib/console/webhooks/destination";
import { dial, dialUpstream, requestTunnel, secure } from "@/lib/node/net/dial";
import { lookUp } from "@/lib/node/net/lookups";
import { fixedAddresses, readHost, type Target } from "@/lib/node/net/targets";
import { type Upstream, Upstreams } from "@/lib/node/net/upstream";
import { codeOf, messageOf } from "@/lib/node/system/errors";

type Resolve = (host: string) => Promise<string[]>;

/** A name is resolved once, and only the addresses that were judged are dialled, directly or by the proxy. */
export function webhookConnector(env: NodeJS.ProcessEnv, resolve: Resolve = lookUp): Connect {
  const upstreams = new Upstreams(env);
  return async ({ url, allowInternal }, signal) => {
    const scheme = url.protocol === "https:" ? "https" : "http";
    const host = readHost(hostOf(url));
    const port = Number(url.port) || (scheme === "https" ? 443 : 80);
    const proxy = upstreams.for({ host, port }, scheme);

    // If internal addresses are allowed there is no address to check, so a proxy may resolve the name itself.
    const addresses =
      proxy && allowInternal ? [host] : await addressesOf(host, resolve, Boolean(proxy), signal);
    const internal = allowInternal ? undefined : addresses.find((address) => isInternalDestination(address));
    if (internal) throw new AppError("forbidden", internalAddressMessage(host, internal));

    const socket = proxy
      ? await tunnel(proxy, { host: addresses.find(isIpv4) ?? addresses[0] ?? "", port }, signal)
      : await dial(addresses, port, signal);
    return scheme === "https" ? secure(socket, host, signal) : socket;
  };
}

/** A proxy is given one address, and is likelier to have a route to this kind. */
const isIpv4 = (address: string): boolean => !address.includes(":");

async function addressesOf(
  host: string,
  resolve: Resolve,
  hasProxy: boolean,
  signal: AbortSignal,
): Promise<string[]> {
  signal.throwIfAborted();
  // A lookup cannot be cancelled, only abandoned.
  const abandoned = once(signal, "abort").then(() => Promise.reject(signal.reason));
  try {
    return await Promise.race([fixedAddresses(host) ?? resolve(host), abandoned]);
  } catch (error) {
    const advice = hasProxy ? ". To let the proxy resolve it, allow internal addresses for this webhook" : "";
    throw new Error(`${host} could not be resolved (${codeOf(error) ?? messageOf(error)})${advice}`);
  }
}

async function tunnel(proxy: Upstream, target: Target, signal: AbortSignal): Promise<Socket> {
  try {
    const socket = await dialUpstream(proxy, signal);
    await requestTunnel(socket, proxy, target);
    return socket;
  } catch (error) {
    throw new Error(`the proxy opened no tunnel to ${target.host} (${messageOf(error)})`);
  }
}
