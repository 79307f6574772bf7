import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, expectProblem, newRun, violation } from "../support/console-data";
import { POSTGRES, query, skipPostgres } from "../support/postgres";

const EXPORT = "/api/senate/sandbox-audit/export";
const COUNT = 2500;
const linesOf = (body: string) => body.split(/(?<=\n)/).map((line) => JSON.parse(line));

describe.skipIf(skipPostgres)(`exports from ${POSTGRES}`, () => {
  let app: TestConsole;
  const run = newRun();
  beforeAll(async () => {
    app = await startTestConsole();
    // They share one time, so only the cursor's tie-breaker keeps the pages apart.
    const events = Array.from({ length: COUNT - 1 }, (_, index) => event(index + 2));
    await app.api(EVENTS, { body: { run, events: [{ ...violation(1), path_or_addr: "=1+1" }, ...events] } });
    await app.api(EVENTS, { body: { run: newRun(), events: [violation(1)] } });
  });
  afterAll(() => app.stop());

  const exported = (more: string) => app.api(`${EXPORT}?analysis_id=${run.analysis_id}&${more}`);

  test("each format has every matching event once, newest first", async () => {
    const seqs = Array.from({ length: COUNT }, (_, index) => COUNT - index);
    const [csv, jsonl, ocsf] = await Promise.all(
      ["csv", "jsonl", "ocsf"].map((f) => exported(`format=${f}`)),
    );
    expect(parse(csv.body, { columns: true }).map(({ seq }: any) => Number(seq))).toEqual(seqs);
    expect(linesOf(jsonl.body).map(({ seq }) => seq)).toEqual(seqs);
    expect(linesOf(ocsf.body).map(({ metadata }) => metadata.sequence)).toEqual(seqs);
    expect(csv.headers.get("content-disposition")).toMatch(/^attachment; filename="events-\w+\.csv"$/);
  });

  test("filters apply, and JSON Lines has the events as the API lists them", async () => {
    const { events } = (await app.api(`${EVENTS}?analysis_id=${run.analysis_id}&severity=high`)).body;
    expect(linesOf((await exported("severity=high")).body)).toEqual(events);
    expect((await exported("format=csv&q=%3D1")).body).toMatch(/^ts,.*\r\n.*,"'=1\+1",.*\r\n$/);
    expect((await exported("format=csv&kind=other")).body).toMatch(/^ts,.*,raw_detail\r\n$/);
    expect(await exported("kind=other")).toMatchObject({ status: 200, body: "" });
    expectProblem(await exported("format=xlsx"), 400, /format.*csv/);
    expectProblem(await exported("limit=5"), 400, /limit: not a parameter/);
  });

  test("an export that fails midway is broken for the client, and its last line is too", async () => {
    // One event of the last page gets a time that the console cannot write.
    await query(app.databaseUrl!, "update sandbox_audit_event set ts = '-infinity' where seq = 2");
    await expect(app.api(`${EXPORT}?format=csv`)).rejects.toThrow("terminated");

    // As nginx asks by default. Such a reply has no last chunk to miss.
    async function overOldHttp(format: string) {
      const { hostname, port, host } = new URL(app.url);
      const socket = connect(Number(port), hostname);
      await once(socket, "connect");
      const headers = `host: ${host}\r\nauthorization: Bearer ${app.adminToken}`;
      socket.write(`GET ${EXPORT}?format=${format} HTTP/1.0\r\n${headers}\r\n\r\n`);
      const reply = await text(socket);
      expect(reply).toMatch(/^HTTP\S+ 200/);
      return reply.slice(reply.indexOf("\r\n\r\n") + 4);
    }
    const [csv, jsonl] = [await overOldHttp("csv"), await overOldHttp("jsonl")];
    expect(() => parse(csv)).toThrow("Quote Not Closed");
    expect(() => linesOf(jsonl)).toThrow(SyntaxError);
    expect(app.output()).toContain("a download failed midway");
  });
});
