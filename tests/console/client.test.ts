import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { ApiError, ConsoleClient } from "@/collectors/library";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, newRun, violation } from "../support/console-data";
import { temporaryFolder } from "../support/temporary-folder";

let app: TestConsole;
let client: ConsoleClient;
beforeAll(async () => {
  app = await startTestConsole();
  client = new ConsoleClient({ url: `${app.url}/`, token: app.adminToken });
});
afterAll(() => app.stop());

const post = (run: any, events: any[]) =>
  client.request("POST /api/senate/sandbox-audit/events", { body: { run, events } });
async function seqsOf(events: AsyncIterable<{ seq: number }>) {
  const seqs = [];
  for await (const { seq } of events) seqs.push(seq);
  return seqs;
}

test("it pages through lists, follows the feed, and streams what is not JSON", async () => {
  const run = newRun({ labels: { a: "1,2", b: "&" } });
  const seqs = Array.from({ length: 120 }, (_, index) => index + 1);
  expect(
    await post(
      run,
      seqs.map((seq) => event(seq)),
    ),
  ).toMatchObject({ accepted: 120 });
  const query = { run_id: run.id, label: ["a=1,2", "b=&"], blocked: false, host: undefined, limit: 50 };
  expect(await seqsOf(client.list("GET /api/senate/sandbox-audit/events", { query }))).toEqual(
    seqs.toReversed(),
  );
  expect(await seqsOf(client.list("GET /api/senate/runs/{id}/events", { params: { id: run.id } }))).toEqual(
    seqs,
  );

  const stop = new AbortController();
  const fed: number[] = [];
  const follow = async () => {
    for await (const { events } of client.feed({ query, pollMs: 10, signal: stop.signal })) {
      fed.push(...events.map(({ seq }) => seq));
      if (events.length > 0 && fed.length === 120) await post(run, [event(121)]);
      if (fed.length > 120) stop.abort(new Error("enough"));
    }
  };
  await expect(follow()).rejects.toThrow("enough");
  expect(fed).toEqual([...seqs, 121]);
  expect(await text(await client.stream("GET /api/metrics"))).toContain("# TYPE");
});

test("a review is decided, and refusals are typed errors", async () => {
  const run = newRun({ analysis_id: "team/a b?#é" });
  await post(run, [violation(1)]);
  const { reviews } = await client.request("GET /api/senate/reviews", {
    query: { analysis_id: run.analysis_id },
  });
  const decide = () =>
    client.request("POST /api/senate/reviews/{id}/verdict", {
      params: reviews[0],
      body: { verdict: "benign", note: "é" },
    });
  expect(await decide()).toMatchObject({ status: "closed", note: "é" });
  const analysis = (id: string) => client.request("GET /api/senate/analyses/{id}", { params: { id } });
  expect(await analysis(run.analysis_id)).toMatchObject({ status: "active" });

  await expect(decide()).rejects.toMatchObject({ constructor: ApiError, status: 409, code: "conflict" });
  await expect(analysis("..")).rejects.toThrow(/needs params.id/);
  await expect(
    client.request("PUT /api/senate/policies/{id}", {
      params: { id: "p" },
      body: { yaml: "version: 1\nx: 1", base_version: 0 },
    }),
  ).rejects.toMatchObject({ code: "invalid", problem: { issues: [{ line: 2 }] } });
  expect(inspect(client, { showHidden: true, depth: 9 })).not.toContain(app.adminToken);
});

async function clientOf(listener: RequestListener, timeoutMs?: number) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return new ConsoleClient({
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    token: "t",
    timeoutMs,
  });
}

test("it follows no redirect, waits when told to, and names what is no console", async () => {
  const health = async (listener: RequestListener, timeoutMs?: number) =>
    (await clientOf(listener, timeoutMs)).request("GET /api/health");
  let asked = 0;
  await expect(
    health((_, reply) => (asked++, reply.writeHead(307, { location: "/elsewhere" }).end())),
  ).rejects.toMatchObject({
    code: "unexpected_reply",
    message: expect.stringContaining("redirects to /elsewhere"),
  });
  expect(asked).toBe(1);
  await expect(health((_, reply) => reply.end("<html>"))).rejects.toThrow(/not as a console does/);
  await expect(health((_, reply) => reply.write("{"), 50)).rejects.toMatchObject({
    code: "unreachable",
    message: expect.stringContaining("silent"),
  });
  expect(
    await health((_, reply) =>
      reply.writeHead(asked++ < 3 ? 429 : 200, { "retry-after": "0.01" }).end('{"status":"ok"}'),
    ),
  ).toEqual({ status: "ok" });
});

test("the environment's token goes only to the environment's console", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("SANDBOX_AUDIT_HOME", temporaryFolder());
  vi.stubEnv("SANDBOX_AUDIT_URL", app.url);
  vi.stubEnv("SANDBOX_AUDIT_TOKEN", app.adminToken);
  expect(await new ConsoleClient().request("GET /api/senate/tokens")).toHaveProperty("tokens");
  expect(() => new ConsoleClient({ url: "http://other.test" })).toThrow(/No token is stored/);
});
