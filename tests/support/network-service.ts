import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { onTestFinished, vi } from "vitest";
import { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { Claim } from "@/collectors/sandbox/network/claims";
import { NetworkService } from "@/collectors/sandbox/network/service";
import { plainContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { resolvePolicy } from "@/lib/policy/resolve";

export const JOB = { pid: 4242, program: "/usr/bin/job" };

/** A socket with everything that it has received. */
export function listenTo(socket: Socket) {
  const heard = { text: "" };
  socket.on("data", (chunk) => (heard.text += chunk.toString("latin1"))).on("error", () => {});
  onTestFinished(() => void socket.destroy());
  return {
    socket,
    heard,
    until: (text: string) => vi.waitUntil(() => heard.text.includes(text), { timeout: 20_000, interval: 5 }),
    ended: new Promise<string>((resolve) => {
      for (const event of ["end", "close"]) socket.once(event, () => resolve(heard.text));
    }),
  };
}

/** The proxy and resolver with no job: the test makes the claims that the gate would. */
export async function startService(network: object, { mode = "enforce", env = {}, policy = {} } = {}) {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries<string>(env)) vi.stubEnv(name, value);
  const document = parsePolicy(JSON.stringify({ version: 1, network, ...policy }));
  const evaluator = new Evaluator(resolvePolicy(document), plainContext("/home/u", "/home/u/job"));
  const events: any[] = [];
  const names: [string, string[]][] = [];
  const recorder = new EventRecorder(evaluator, mode as any, (event) => events.push(event));
  const service = new NetworkService();
  service.serve({ recorder, onNames: (host, addresses) => names.push([host, addresses]) });
  onTestFinished(() => {
    service.close();
    vi.unstubAllEnvs();
  });

  async function claimed(more: Partial<Claim> = {}) {
    const port = more.service === "resolver" ? service.ports.resolverTcp : service.ports.proxy;
    const socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true, noDelay: true });
    await once(socket, "connect");
    service.claim({ protocol: "tcp", service: "proxy", sourcePort: socket.localPort!, ...JOB, ...more });
    return socket;
  }
  const open = async (more?: Partial<Claim>) => listenTo(await claimed(more));

  return {
    service,
    recorder,
    events,
    names,
    claimed,
    open,
    /** Sends this, half-closes, and gives all that comes back. */
    async exchange(bytes: string | Buffer, more?: Partial<Claim>) {
      const { socket, ended } = await open(more);
      socket.end(bytes);
      return ended;
    },
    /** Closes the service, and gives every event. */
    finish() {
      service.close();
      return events;
    },
  };
}
