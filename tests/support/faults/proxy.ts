import { EventEmitter, once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import type { Dice } from "./dice";

/** Spreads requests over the replicas, drops replies, and notes every event that a console acknowledged. */
export async function startLossyProxy(replicas: { url: string }[], dice: Dice) {
  const batches = new EventEmitter();
  const proxy = {
    url: "",
    /** The share of replies to batches that never reach the collector. */
    dropRate: 0,
    dropped: 0,
    isDown: false,
    /** While set, every request waits for it, as at a busy console. */
    stall: undefined as Promise<unknown> | undefined,
    /** Goes away, and comes back on another port. */
    async move(pauseMs: number) {
      server.close().closeAllConnections();
      await sleep(pauseMs);
      await listen();
    },
    duplicates: 0,
    /** Each job's `seq`s, by its label. */
    acknowledged: new Map<string, Set<number>>(),
    /** Resolves to the replica that has just been handed a batch of events. */
    nextBatch: async (): Promise<number> => (await once(batches, "sent"))[0],
  };

  const server = createServer(async (incoming, response) => {
    try {
      const body = await buffer(incoming);
      await proxy.stall;
      if (proxy.isDown) return void response.destroy();
      const batch = body.length > 0 ? JSON.parse(body.toString()) : undefined;
      const index = dice.between(0, replicas.length - 1);
      const { method, headers } = incoming;
      const outgoing = request(replicas[index].url + incoming.url, { method, headers, agent: false });
      outgoing.on("error", () => response.destroy()).end(body);
      if (batch?.events.length) batches.emit("sent", index);
      const [reply] = await once(outgoing, "response");
      const answer = await buffer(reply);

      if (batch && reply.statusCode === 200) {
        const seqs = proxy.acknowledged.get(batch.run.labels.job) ?? new Set();
        for (const { seq } of batch.events) seqs.add(seq);
        proxy.acknowledged.set(batch.run.labels.job, seqs);
        proxy.duplicates += JSON.parse(answer.toString()).duplicates;
        if (dice.chance(proxy.dropRate)) {
          proxy.dropped += 1;
          return void response.destroy();
        }
      }
      response.writeHead(reply.statusCode, reply.headers).end(answer);
    } catch {
      // One side was killed, and the other sees just that.
      response.destroy();
    }
  });
  async function listen() {
    await once(server.listen(0, "127.0.0.1"), "listening");
    proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
  await listen();
  onTestFinished(() => server.close().closeAllConnections());
  return proxy;
}

export type LossyProxy = Awaited<ReturnType<typeof startLossyProxy>>;
