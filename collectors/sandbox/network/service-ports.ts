import { createSocket, type Socket as DatagramSocket } from "node:dgram";
import { createServer, type Server } from "node:net";
import { SOCK_DGRAM, SOCK_STREAM } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { bindLoopback } from "@/collectors/linux/socket";

export const LOOPBACK = "127.0.0.1";
export const MAX_CONNECTIONS = 1024;

interface Listeners {
  proxy: Server;
  resolver: Server;
  datagrams: DatagramSocket;
}

/**
 * Where a run's proxy and resolver listen. The ports are bound without Node's network modules, so that those can
 * load while the job is starting.
 */
export class ServicePorts {
  private readonly proxy = bindLoopback(SOCK_STREAM, MAX_CONNECTIONS);
  private readonly resolver = bindLoopback(SOCK_STREAM, MAX_CONNECTIONS);
  private readonly datagrams = bindLoopback(SOCK_DGRAM);
  readonly ports = {
    proxy: this.proxy.port,
    resolverUdp: this.datagrams.port,
    resolverTcp: this.resolver.port,
  };
  private adopted: Listeners | undefined;

  get listeners(): Listeners {
    const listen = (fd: number): Server =>
      createServer({ pauseOnConnect: true, allowHalfOpen: true, noDelay: true })
        .listen({ fd }, MAX_CONNECTIONS)
        .unref();
    return (this.adopted ??= {
      proxy: listen(this.proxy.descriptor),
      resolver: listen(this.resolver.descriptor),
      datagrams: createSocket("udp4").bind({ fd: this.datagrams.descriptor }).unref(),
    });
  }

  close(): void {
    if (this.adopted) for (const listener of Object.values(this.adopted)) listener.close();
    else for (const { descriptor } of [this.proxy, this.resolver, this.datagrams]) close(descriptor);
  }
}
