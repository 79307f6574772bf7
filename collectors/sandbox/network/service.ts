import type { RemoteInfo } from "node:dgram";
import type { Socket } from "node:net";
import { hostname } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { messageOf } from "@/lib/node/system/errors";
import type { Ask } from "@/lib/policy/approval";
import { Claims, type Claim } from "./claims";
import type { Interception } from "./interception/interception";
import type { Proxy } from "./proxy/proxy";
import type { Resolver } from "./resolver/resolver";
import { LOOPBACK, MAX_CONNECTIONS, ServicePorts } from "./service-ports";

const FLUSH_INTERVAL_MS = 250;
const DRAIN = { stepMs: 25, stalledMs: 2000, longestMs: 60_000 };

export interface NetworkHooks {
  recorder: EventRecorder;
  /** Set when there is a reviewer to ask. */
  ask?: Ask;
  interception?: Interception;
  /** Called before the job learns of these addresses. */
  onNames(host: string, addresses: string[]): void;
}

export function proxyVariables(port: number): Record<string, string> {
  const url = `http://${LOOPBACK}:${port}`;
  // The job's own servers are reached directly, where the gate can tell whose they are.
  const direct = `localhost,127.0.0.1,::1,0.0.0.0,${hostname()}`;
  // ALL_PROXY is no SOCKS URL, because some clients fail at the sight of one.
  const usual = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: direct };
  const lowerCase = Object.entries(usual).map(([name, value]) => [name.toLowerCase(), value] as const);
  return { ...usual, ...Object.fromEntries(lowerCase), SOCKS_PROXY: `socks5h://${LOOPBACK}:${port}` };
}

/** One run's proxy and resolver. Most jobs use neither, so each is loaded when it is first needed. */
export class NetworkService {
  private readonly bound = new ServicePorts();
  readonly ports = this.bound.ports;
  /** For the job. */
  readonly environment = proxyVariables(this.ports.proxy);
  private readonly claims = new Claims();
  private readonly sockets = new Set<Socket>();
  private claimedSockets = 0;
  private acceptedCount = 0;
  private hooks: NetworkHooks | undefined;
  private proxy: Proxy | undefined;
  private resolver: Resolver | undefined;
  private flusher: NodeJS.Timeout | undefined;
  private closed = false;

  /** Call it before the job starts. */
  serve(hooks: NetworkHooks): void {
    this.hooks = hooks;
    setImmediate(() => this.closed || this.listen());
  }

  claim(claim: Claim): void {
    if (this.closed) return;
    this.claims.add(claim);
    this.flusher ??= setInterval(() => this.hooks?.recorder.flushDue(), FLUSH_INTERVAL_MS).unref();
  }

  /** Once the job has gone: judges what it last asked for, and passes on what it last sent, as the kernel would. */
  async drain(): Promise<void> {
    if (!this.flusher) return;
    const began = performance.now();
    const progress = { at: began, bytes: -1 };
    let unfinished: Socket[];
    do {
      await pause(DRAIN.stepMs);
      unfinished = [...this.sockets].filter((socket) => !socket.readableEnded);
      const bytes = unfinished.reduce((sum, socket) => sum + socket.bytesRead, this.acceptedCount);
      if (bytes !== progress.bytes) Object.assign(progress, { at: performance.now(), bytes });
      else if (unfinished.length === 0) return;
      if (this.hooks?.recorder.cause) return;
    } while (performance.now() < Math.min(progress.at + DRAIN.stalledMs, began + DRAIN.longestMs));
    if (!unfinished.some((socket) => socket.readableLength > 0)) return;
    const message = "The job ended with data that its server had not taken, and that data was dropped.";
    this.hooks?.recorder.degrade({ id: "upload_cut_short", message });
  }

  /** Ends all connections and records their bytes. Nothing is recorded after it returns. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    clearInterval(this.flusher);
    this.proxy?.close();
    this.resolver?.close();
    for (const socket of this.sockets) socket.destroy();
    this.bound.close();
    this.hooks?.recorder.flushAll();
  }

  private listen(): void {
    const { proxy, resolver, datagrams } = this.bound.listeners;
    const failed = (error: unknown): void => this.reportFailure(error);
    proxy.on("connection", (socket) => this.accept(socket, "proxy").catch(failed));
    resolver.on("connection", (socket) => this.accept(socket, "resolver").catch(failed));
    datagrams.on("message", (query, sender) => this.receive(query, sender).catch(failed));
    for (const listener of [proxy, resolver, datagrams]) listener.on("error", failed);
  }

  private async accept(socket: Socket, service: Claim["service"]): Promise<void> {
    this.sockets.add(socket);
    this.acceptedCount++;
    socket.on("error", () => socket.destroy()).once("close", () => this.sockets.delete(socket));
    const claim = await this.claims.takeFor("tcp", service, socket.remoteAddress, socket.remotePort);
    const { hooks } = this;
    if (!claim || !hooks || socket.destroyed) return void socket.destroy();
    if (this.claimedSockets >= MAX_CONNECTIONS) {
      const message = `The job may have ${MAX_CONNECTIONS} connections through the proxy at a time.`;
      hooks.recorder.limitReached("network_connections", message);
      return void socket.destroy();
    }
    this.claimedSockets++;
    socket.once("close", () => this.claimedSockets--);
    const handler = await (service === "proxy" ? this.loadProxy(hooks) : this.loadResolver(hooks));
    // A broken handshake or a lost peer concerns this connection alone.
    await handler?.serve(socket, claim).catch(() => socket.destroy());
  }

  private async receive(query: Buffer, { address, port }: RemoteInfo): Promise<void> {
    const claim = await this.claims.takeFor("udp", "resolver", address, port);
    if (!claim || !this.hooks) return;
    const resolver = await this.loadResolver(this.hooks);
    const reply = await resolver?.answer(query, claim);
    if (reply && !this.closed) this.bound.listeners.datagrams.send(reply, port, address, () => undefined);
  }

  private async loadProxy(hooks: NetworkHooks): Promise<Proxy | undefined> {
    const { Proxy } = await import("./proxy/proxy");
    return this.closed ? undefined : (this.proxy ??= new Proxy(hooks));
  }

  private async loadResolver(hooks: NetworkHooks): Promise<Resolver | undefined> {
    const { Resolver } = await import("./resolver/resolver");
    return this.closed ? undefined : (this.resolver ??= new Resolver(hooks));
  }

  private reportFailure(error: unknown): void {
    if (this.closed) return;
    const message = `The proxy or the resolver dropped a request: ${messageOf(error)}.`;
    this.hooks?.recorder.degrade({ id: "network_service", message });
  }
}
