import { createSocket, type Socket as DatagramSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type AddressInfo, type Server } from "node:net";

export const LOOPBACK = "127.0.0.1";
export const MAX_CONNECTIONS = 1024;

/** Where a run's proxy and resolver listen. */
export class ServicePorts {
  readonly ports: { proxy: number; resolverUdp: number; resolverTcp: number };

  static async open(): Promise<ServicePorts> {
    const listen = (): Server =>
      createServer({ pauseOnConnect: true, allowHalfOpen: true, noDelay: true })
        .listen({ host: LOOPBACK, port: 0, backlog: MAX_CONNECTIONS })
        .unref();
    const listeners = [listen(), listen(), createSocket("udp4").bind(0, LOOPBACK).unref()] as const;
    try {
      await Promise.all(listeners.map((listener) => once(listener, "listening")));
    } catch (error) {
      for (const listener of listeners) listener.close();
      throw error;
    }
    return new ServicePorts(...listeners);
  }

  private constructor(
    readonly proxy: Server,
    readonly resolver: Server,
    readonly datagrams: DatagramSocket,
  ) {
    this.ports = {
      proxy: (proxy.address() as AddressInfo).port,
      resolverUdp: datagrams.address().port,
      resolverTcp: (resolver.address() as AddressInfo).port,
    };
  }

  get all(): (Server | DatagramSocket)[] {
    return [this.proxy, this.resolver, this.datagrams];
  }
}
