/** Limits, logs, metrics, TLS, recovery and shutdown, on one console that the last test stops. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { databaseOn } from "@/db/client";
import { openPool } from "@/db/pool";
import { selfSigned } from "../support/certificate";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, newRun } from "../support/console-data";
import { POSTGRES, query, skipPostgres, startPostgres, type TestPostgres } from "../support/postgres";

const MIB = 2 ** 20;
const METRICS_TOKEN = "m".repeat(32);
const GZIP = { "content-encoding": "gzip" };
const PATIENT = { timeout: 30_000 };
const batchOf = (...events: unknown[]) => JSON.stringify({ run: newRun(), events });

describe.skipIf(skipPostgres)(`a console with TLS on ${POSTGRES}`, () => {
  let postgres: TestPostgres;
  let app: TestConsole;
  let folder: string;
  let ca: Buffer;
  let local: { url: string; token: string };

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "audit-tls-"));
    const { certFile, keyFile } = selfSigned("IP:127.0.0.1", folder);
    ca = readFileSync(certFile);
    postgres = await startPostgres();
    const env = {
      DATABASE_URL: await postgres.createDatabase(),
      SANDBOX_AUDIT_TLS_CERT: certFile,
      SANDBOX_AUDIT_TLS_KEY: keyFile,
      SANDBOX_AUDIT_METRICS_TOKEN: METRICS_TOKEN,
      SANDBOX_AUDIT_RATE_LIMIT: "40",
      SANDBOX_AUDIT_TRUSTED_PROXIES: "127.0.0.1",
    };
    app = await startTestConsole({ env });
    local = JSON.parse(readFileSync(join(app.home, "config", "config.json"), "utf8"));
  });
  afterAll(async () => {
    await app?.stop();
    await postgres?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  /** The caller ends the request. */
  function begin(method: string, path: string, headers = {}, url = app.url) {
    const options = { method, ca, headers: { authorization: `Bearer ${app.adminToken}`, ...headers } };
    const request = (url.startsWith("https:") ? https : http).request(url + path, options);
    const reply = once(request, "response").then(async ([response]) => ({
      status: response.statusCode,
      headers: response.headers,
      text: await text(response),
    }));
    return { request: request.on("error", () => undefined), reply };
  }

  function send(path: string, body?: string | Buffer, headers = {}, url = app.url) {
    const { request, reply } = begin(body === undefined ? "GET" : "POST", path, headers, url);
    request.end(body);
    return reply;
  }

  const scrape = async () =>
    (await send("/metrics", undefined, { authorization: `Bearer ${METRICS_TOKEN}` })).text;
  const logged = () => (app.output().match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));

  test("this machine's programs need no certificate, and its browsers are sent to TLS", async () => {
    expect([app.url, app.setupUrl]).toEqual([
      local.url.replace("http:", "https:"),
      expect.stringMatching(/^https:/),
    ]);
    const env = { PATH: process.env.PATH, SANDBOX_AUDIT_HOME: app.home } as any;
    const options = { env, cwd: folder, stdio: "pipe" } as const;
    execFileSync(
      process.execPath,
      [join(process.cwd(), "dist/cli.js"), "run", "--analysis-id", "local", "--", "true"],
      options,
    );
    expect((await send("/api/senate/analyses/local")).status).toBe(200);
    const browsing = await send("/senate/runs?host=a", undefined, { accept: "text/html" }, local.url);
    expect([browsing.status, browsing.headers.location]).toEqual([307, `${app.url}/senate/runs?host=a`]);
  });

  test("a renewed certificate is taken up without a restart", async () => {
    ca = readFileSync(selfSigned("IP:127.0.0.1", folder).certFile);
    await expect.poll(async () => (await send("/api/health")).status, PATIENT).toBe(200);
  });

  test("a gzipped batch is stored", async () => {
    const reply = await send(EVENTS, gzipSync(batchOf(event(1), event(2), {})), GZIP);
    expect(JSON.parse(reply.text)).toMatchObject({ accepted: 2, rejected: [{ index: 2 }] });
  });

  const zipped = gzipSync(Buffer.alloc(MIB, " "));
  test.each([
    ["a bomb of 4 GiB", EVENTS, Buffer.concat(Array(4096).fill(zipped)), GZIP, 413, /once it is unzipped/],
    ["what is not gzip", EVENTS, "{}", GZIP, 400, /not gzip/],
    ["half a gzip", EVENTS, zipped.subarray(0, 500), GZIP, 400, /not gzip/],
    ["another encoding", EVENTS, "{}", { "content-encoding": "br" }, 415, /gzip or absent/],
    ["deep nesting", EVENTS, "[".repeat(100_000), {}, 422, /2000 levels/],
    ["too many values", EVENTS, `[${"0,".repeat(1e6)}0]`, {}, 413, /JSON values/],
    ["too many events", EVENTS, batchOf(...Array(5001).fill(0)), {}, 422, /5000/],
    [
      "a list of wrong values",
      EVENTS,
      JSON.stringify({ run: newRun({ command: Array(150_000).fill(0) }), events: [] }),
      {},
      422,
      /run.command.0/,
    ],
    [
      "a long field",
      EVENTS,
      JSON.stringify({ run: newRun({ host: "h".repeat(256) }), events: [] }),
      {},
      422,
      /run.host.*255/,
    ],
    [
      "a body of no stated length",
      "/api/senate/tokens",
      " ".repeat(20 * MIB),
      { "transfer-encoding": "chunked" },
      413,
      /1048576/,
    ],
    ["a stranger's large body", "/api/auth/sign-in", " ".repeat(MIB), {}, 413, /65536/],
  ])("%s is refused", async (_, path, body, headers, status, detail) => {
    expect(await send(path, body, headers)).toMatchObject({ status, text: expect.stringMatching(detail) });
  });

  test("a stated length over the limit is refused before the body is sent", async () => {
    const { request, reply } = begin("POST", EVENTS, { "content-length": 65 * MIB });
    request.write("{");
    expect((await reply).status).toBe(413);
    request.destroy();
  });

  test("stalled large bodies hold a bounded room, let small ones by, and give it back", async () => {
    const stalled = Array.from({ length: 40 }, () =>
      begin("POST", EVENTS, { "content-length": 60 * MIB }, local.url),
    );
    for (const { request, reply } of stalled) {
      reply.catch(() => undefined);
      request.write(" ".repeat(100_000));
    }
    const heldMib = async () =>
      Number(/^sandbox_audit_http_held_body_bytes (\d+)/m.exec(await scrape())![1]) / MIB;
    await expect.poll(heldMib, PATIENT).toBeGreaterThan(64);
    expect((await send(EVENTS, batchOf(event(1)))).status).toBe(200);
    expect(await heldMib()).toBeLessThan(67);
    for (const { request } of stalled) request.destroy();
    await expect.poll(heldMib, PATIENT).toBe(0);
  });

  test.each(["/api/senate/runs", "/icon.svg"])(
    "a stranger who floods %s is told to wait, and shuts out nobody else",
    async (path) => {
      const from = { "x-forwarded-for": `192.0.2.${path.length}` };
      const flood = () => send(path, undefined, { ...from, authorization: "" }, local.url);
      const replies = await Promise.all(Array.from({ length: 100 }, flood));
      expect(replies.find(({ status }) => status === 429)).toMatchObject({
        status: 429,
        headers: { "retry-after": "1" },
      });
      expect((await send("/api/health", undefined, from)).status).toBe(200);
      expect((await send(EVENTS, batchOf(), from)).status).toBe(200);
    },
  );

  test("each request is logged with its caller, and no secret is", async () => {
    const link = new URL(app.setupUrl!);
    await send(link.pathname + link.search, undefined, { cookie: "session=hunter2" });
    const hiding = { "x-action-forwarded": "1" };
    const id = (await send("/api/senate/runs/7?x=1", undefined, hiding)).headers["x-request-id"];
    await expect
      .poll(() => logged().find((line) => line.request_id === id), PATIENT)
      .toMatchObject({
        level: "info",
        path: "/api/senate/runs/7",
        route: "/api/senate/runs/{id}",
        status: 404,
        client: "127.0.0.1",
        actor: "token:environment",
        problem: "not_found",
      });
    const secrets = ["hunter2", link.searchParams.get("token")!, app.adminToken, local.token, METRICS_TOKEN];
    expect(secrets.filter((secret) => JSON.stringify(logged()).includes(secret))).toEqual([]);
  });

  test("metrics name routes and not paths, and their token opens nothing else", async () => {
    for (const path of ["/invented", "/api/invented", "/api/senate/analyses/invented"]) await send(path);
    const metrics = await scrape();
    expect(metrics).not.toContain("invented");
    expect(metrics).toContain('sandbox_audit_http_requests_total{method="GET",route="other",status="404"} 2');
    expect(metrics).toContain('sandbox_audit_events_total{result="rejected"} 1');
    expect(metrics).toContain("sandbox_audit_database_up 1");
    expect((await send("/metrics", undefined, { authorization: "" })).status).toBe(401);
    expect((await send(EVENTS, undefined, { authorization: `Bearer ${METRICS_TOKEN}` })).status).toBe(401);
  });

  test("a connection that dies just before a transaction goes back to the pool", async () => {
    const pool = openPool({ connectionString: app.databaseUrl, max: 1, connectionTimeoutMillis: 5000 });
    pool.once("acquire", (client: any) => client.connection.stream.destroy());
    const transact = () => databaseOn(pool).transaction((tx) => tx.execute(sql`select`));
    await expect(transact()).rejects.toThrow("begin");
    expect((await transact()).rowCount).toBe(1);
    await pool.end();
  });

  test("ingest outlasts a restart of the database, and stores each event once", async () => {
    const run = newRun();
    const statuses = new Set<number>();
    let [sent, isDone] = [0, false];
    const collectors = Array.from({ length: 12 }, async () => {
      while (!isDone) {
        const body = JSON.stringify({ run, events: [event(++sent)] });
        for (
          let status = 0;
          status !== 200;
          await new Promise((resolve) => setTimeout(resolve, status === 200 ? 0 : 100))
        ) {
          statuses.add((status = (await send(EVENTS, body)).status));
        }
      }
    });
    await expect.poll(() => sent, PATIENT).toBeGreaterThan(24);
    await postgres.halt();
    expect(await scrape()).toContain("sandbox_audit_database_up 0");
    await expect.poll(() => statuses.has(503), PATIENT).toBe(true);
    await postgres.resume();
    isDone = true;
    await Promise.all(collectors);
    expect([...statuses].filter((status) => status !== 429).sort()).toEqual([200, 503]);
    const counting = "select count(*)::integer from sandbox_audit_event where analysis_id = $1";
    expect(await query(app.databaseUrl!, counting, [run.analysis_id])).toEqual([{ count: sent }]);
    expect(await scrape()).toContain('sandbox_audit_database_connections{state="busy"} 0');
  });

  test("at shutdown a batch under way is stored, while health says why nothing else is", async () => {
    const silent = connect(Number(new URL(app.url).port), "127.0.0.1").on("error", () => undefined);
    const body = batchOf(event(1));
    const { request, reply } = begin("POST", EVENTS);
    request.write(body.slice(0, 10));
    await expect.poll(scrape, PATIENT).toContain("sandbox_audit_http_requests_in_flight 2");

    app.process.kill("SIGTERM");
    await expect
      .poll(() => send("/api/health"), PATIENT)
      .toMatchObject({
        status: 503,
        headers: { "retry-after": "2" },
        text: expect.stringContaining("shutting down"),
      });
    request.end(body.slice(10));
    expect(JSON.parse((await reply).text)).toMatchObject({ accepted: 1 });
    expect(await app.exited).toBe(0);
    expect(logged().at(-1).msg).toBe("stopped");
    silent.destroy();
  });
});
