import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { onTestFinished } from "vitest";

export function answer(response: ServerResponse, status: number, body: unknown = {}, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** As a console refuses a batch for good. */
export function refuse(response: ServerResponse, detail = "No.") {
  answer(response, 422, { status: 422, code: "invalid", detail });
}

/** What collectors ask of a console, on a loopback port, with a hook for making it misbehave. */
export async function startFakeConsole() {
  const fake = {
    config: { url: "", token: "test-token" },
    status: "active",
    id: randomUUID() as string,
    /** Every batch that was committed, repeats included. */
    batches: [] as any[],
    requests: 0,
    /** What every run is under. Any name is served as a preset that was never saved. */
    exceptions: [] as any[],
    /** If set, the text of every name instead. */
    yaml: undefined as string | undefined,
    seqsOf: (runId: string): number[] => {
      const own = fake.batches.filter(({ run }) => run.id === runId);
      return [...new Set<number>(own.flatMap(({ events }) => events.map(({ seq }) => seq)))];
    },
    accept: ({ batch, response }: any, rejected: unknown[] = []) => {
      fake.batches.push(batch);
      answer(response, 200, {
        accepted: batch.events.length,
        duplicates: 0,
        rejected,
        analysis_status: fake.status,
      });
    },
    handle: (call: { batch: any; bytes: number; path: string; response: ServerResponse }): unknown =>
      fake.accept(call),
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
    restart: () => once(server.listen(port, "127.0.0.1"), "listening"),
  };

  const server = createServer(async (request, response) => {
    const isGzip = request.headers["content-encoding"] === "gzip";
    const body = await text(isGzip ? request.pipe(createGunzip()) : request).catch(() => undefined);
    if (body === undefined) return;
    const isForHolds = request.url!.startsWith("/api/senate/holds");
    if (!isForHolds) fake.requests += 1;
    if (request.headers.authorization !== "Bearer test-token") return answer(response, 401);
    if (isForHolds)
      return answer(response, 200, {
        console_id: fake.id,
        version: "1",
        held: { quarantined: [], rejected: [] },
      });
    const policy = /^\/api\/senate\/policies\/(.+)/.exec(request.url!)?.[1];
    if (policy && fake.yaml) return answer(response, 200, { version: 1, yaml: fake.yaml });
    if (policy) return answer(response, 200, { version: 0, yaml: `version: 1\nextends: ${policy}\n` });
    if (request.url!.startsWith("/api/senate/exceptions/active?")) {
      return answer(response, 200, {
        exceptions: fake.exceptions,
        policy_wide: fake.exceptions.map(({ id }) => id),
      });
    }
    fake.handle({ batch: body && JSON.parse(body), bytes: body.length, path: request.url!, response });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  fake.config.url = `http://127.0.0.1:${port}`;
  onTestFinished(async () => void (await fake.stop()));
  return fake;
}
