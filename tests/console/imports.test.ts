import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createReadStream, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ConsoleClient } from "@/collectors/library/client/client";
import { stageFile } from "@/lib/node/log-formats/stage";
import { storeFile } from "@/lib/node/log-formats/store";
import { resolvePolicy } from "@/lib/policy/resolve";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, expectProblem, newRun, violation } from "../support/console-data";
import { temporaryFolder } from "../support/temporary-folder";

const IMPORTS = "/api/senate/sandbox-audit/imports";
const EXAMPLE = "examples/tetragon.jsonl";
const TETRAGON = readFileSync(EXAMPLE, "utf8");

const OWN_FILES = {
  "audit-log.jsonl": 3,
  "goccia.jsonl": 6,
  "koda.json": 5,
  "violations.txt": 8,
  "assay-profile.yaml": 3,
  "assay-kernel.jsonl": 4,
  "falco.jsonl": 3,
};
/** Other projects' files, which are not ours to ship. */
const SAMPLES = process.env.IMPORT_SAMPLES ?? "../shared/samples";
const REAL_FILES = {
  "tetragon/events.json": 3,
  "tetragon/process_connect.json": 1,
  "tetragon/process_exit.json": 1,
  "tetragon/process_kprobe.json": 1,
  "assay/kernel.ndjson": 29,
  "assay/evidence_demo_profile.yaml": 2,
  "assay/empty_profile.yaml": 0,
};
const hasSamples = existsSync(SAMPLES);

let app: TestConsole;
let token: string;
beforeAll(async () => {
  app = await startTestConsole();
  token = await app.createToken("collector");
});
afterAll(() => app.stop());

async function command(args: string[], input: string | Buffer = "") {
  const env = {
    SANDBOX_AUDIT_HOME: temporaryFolder(),
    SANDBOX_AUDIT_URL: app.url,
    SANDBOX_AUDIT_TOKEN: token,
  };
  const child = spawn(process.execPath, ["dist/cli.js", "import", ...args], {
    env: { ...process.env, ...env },
  });
  child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { stdout, stderr, status };
}

const upload = (id: string, body: string, query = "", options = {}) =>
  app.api(`${IMPORTS}?analysis_id=${id}${query}`, { body, ...options });
const get = async (path: string) => (await app.api(`/api/senate/${path}`)).body;
const eventsOf = async (id: string) =>
  (await get(`sandbox-audit/events?analysis_id=${id}&limit=1000`)).events;

test(`our own files import whole, ${hasSamples ? "and the real samples" : `but ${SAMPLES} is absent`}`, async () => {
  if (!hasSamples)
    console.warn(`No real files are imported: ${SAMPLES} is absent. IMPORT_SAMPLES names another folder.`);
  const files = [
    ...Object.entries(OWN_FILES).map(
      ([name, count]) => [join("tests/fixtures/imports", name), count] as const,
    ),
    ...Object.entries(hasSamples ? REAL_FILES : {}).map(
      ([name, count]) => [join(SAMPLES, name), count] as const,
    ),
  ];
  const id = randomUUID();
  const { stdout, stderr, status } = await command([
    "--json",
    "--analysis-id",
    id,
    ...files.map(([path]) => path),
  ]);
  expect([status, stderr]).toEqual([0, ""]);
  const results = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(results.map(({ file, added }) => [file, added])).toEqual(files);
  for (const [path, count] of files)
    expect((await upload(id, readFileSync(path, "utf8"))).body).toMatchObject({
      added: 0,
      duplicates: count,
    });
  if (hasSamples) {
    const input = {
      query: { analysis_id: id },
      upload: createReadStream(join(SAMPLES, "assay/archive.tar.gz")),
    };
    expect(await new ConsoleClient({ url: app.url, token }).request(`POST ${IMPORTS}`, input)).toMatchObject({
      duplicates: REAL_FILES["assay/kernel.ndjson"],
      added: 0,
      bad_line_count: 0,
    });
  }
  expect(await eventsOf(id)).toHaveLength(files.reduce((sum, [, count]) => sum + count, 0));
  for (const run of (await get(`runs?analysis_id=${id}`)).runs)
    expect(run).toMatchObject({
      status: "finished",
      incomplete: false,
      outcome: null,
      isolation: "imported",
    });
});

test("a dry run opens no task, a real import does, and neither is stored twice", async () => {
  const id = randomUUID();
  const dry = await command(["--analysis-id", id, "--dry-run", "-"], gzipSync(TETRAGON));
  expect(dry).toMatchObject({ status: 0, stdout: expect.stringContaining("imported 6 events as tetragon.") });
  expect((await get(`analyses/${id}`)).status).toBe("active");

  const real = await command(["--analysis-id", id, "--label", "team=data", EXAMPLE]);
  const { reviews } = await get(`reviews?analysis_id=${id}`);
  expect(reviews).toMatchObject([{ severity: "critical", status: "open" }]);
  expect(real.stdout).toContain(`/senate/reviews/${reviews[0].id} (the analysis is quarantined)`);
  expect(await get(`runs/${reviews[0].run_id}`)).toMatchObject({
    host: "worker-1.test",
    home: "/home/ci",
    labels: { source: "tetragon", team: "data" },
    started_at: "2026-01-05T10:00:00.100Z",
  });

  await app.api(`/api/senate/reviews/${reviews[0].id}/verdict`, { body: { verdict: "benign" } });
  const reviewer = new ConsoleClient({ url: app.url, token: await app.createToken("reviewer") });
  for (const dry_run of [false, true]) {
    const input = { query: { analysis_id: id, dry_run }, upload: createReadStream(EXAMPLE) };
    expect(await reviewer.request(`POST ${IMPORTS}`, input)).toMatchObject({
      added: 0,
      analysis_status: "active",
    });
  }
  expect(await eventsOf(id)).toHaveLength(6);
  expect((await get(`sandbox-audit/summary?analysis_id=${id}`)).total).toBe(6);
});

test("a real import replaces the dry runs of its log once it holds all their events", async () => {
  const total = async (id: string) => (await get(`sandbox-audit/summary?analysis_id=${id}`)).total;
  const start = (lines: number) => TETRAGON.split("\n").slice(0, lines).join("\n");
  const grown = randomUUID();
  for (const [lines, dryRun, counted] of [
    [2, true, 2],
    [4, true, 4],
    [2, false, 4],
    [6, false, 6],
  ] as const) {
    await upload(grown, start(lines), `&dry_run=${dryRun}`);
    expect(await total(grown)).toBe(counted);
  }
  expect((await get(`runs?analysis_id=${grown}`)).runs).toMatchObject([
    { mode: "enforce" },
    { mode: "enforce" },
  ]);

  // One has no times, and the other has two hosts.
  for (const name of ["goccia.jsonl", "falco.jsonl"] as const) {
    const [id, content] = [randomUUID(), readFileSync(join("tests/fixtures/imports", name), "utf8")];
    await upload(id, content, "&dry_run=true");
    expect((await upload(id, content)).body.analysis_status).toBe("quarantined");
    expect(await total(id)).toBe(OWN_FILES[name]);
  }
});

test("a dry run stays when a sender only copies its labels, or when a task rests on it", async () => {
  const analysis_id = randomUUID();
  const dry = (await upload(analysis_id, TETRAGON, "&dry_run=true")).body.runs[0].id;
  const { labels, started_at } = await get(`runs/${dry}`);
  const run = { ...newRun({ analysis_id }), isolation: "imported", labels, finished_at: started_at };
  expect((await app.api(EVENTS, { body: { run, events: [event(1)] }, token })).body.accepted).toBe(1);
  expect((await get(`runs/${dry}`)).mode).toBe("dry-run");

  const held = randomUUID();
  const evidence = (await upload(held, TETRAGON, "&dry_run=true")).body.runs[0].id;
  await app.api(`/api/senate/analyses/${held}/quarantine`, { body: { reason: "Seen in the trial" } });
  expect((await upload(held, TETRAGON)).body.added).toBe(6);
  expect((await get(`runs/${evidence}`)).mode).toBe("dry-run");
});

test("an import that was cut off is finished by another token, and identical lines stay apart", async () => {
  const analysisId = randomUUID();
  const content = `<sandbox_violations>\n${"deny file-write* /srv/x\n".repeat(2100)}</sandbox_violations>`;
  const file = await stageFile(new Blob([content]).stream(), { policy: resolvePolicy({ version: 1 }) });
  const cutOff = storeFile(file, { analysisId, dryRun: false, quarantineAt: "high" }, async (run, events) => {
    if (run.finished_at) throw new Error("cut off");
    return (await app.api(EVENTS, { body: { run, events }, token })).body;
  });
  await expect(cutOff.finally(file.close)).rejects.toThrow("cut off");

  const { body } = await upload(analysisId, content, "", { headers: { accept: "application/jsonl" } });
  const lines = body
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines[0]).toEqual({ progress: { stored: 2000, total: 2100 } });
  const { result } = lines.at(-1);
  expect(result).toMatchObject({ added: 100, duplicates: 2000, run_count: 1 });

  const run = newRun({ id: result.runs[0].id, analysis_id: analysisId });
  const late = (more: object) =>
    app.api(EVENTS, { body: { run: { ...run, ...more }, events: [event(2101)] }, token });
  expect((await late({ isolation: "imported" })).body.accepted).toBe(0);
  expectProblem(await late({}), 403, /another token/);
  expect((await get(`sandbox-audit/summary?analysis_id=${analysisId}`)).total).toBe(2100);
});

test("a timed log that has grown adds only its new lines, and an untimed one is another run", async () => {
  const id = randomUUID();
  const added = async (content: string) => (await upload(id, content)).body.added;
  const start = (content: string, lines: number) => content.split("\n").slice(0, lines).join("\n");
  for (const [lines, count] of [
    [2, 2],
    [4, 2],
    [6, 2],
    [4, 0],
    [6, 0],
  ])
    expect(await added(start(TETRAGON, lines))).toBe(count);
  expect(await eventsOf(id)).toHaveLength(6);
  const untimed = readFileSync("tests/fixtures/imports/goccia.jsonl", "utf8");
  expect([await added(start(untimed, 1)), await added(untimed)]).toEqual([1, 6]);
});

test("an export comes back as its runs, each in its own order", async () => {
  const [from, to] = [randomUUID(), randomUUID()];
  const sent = [event(1, { raw_detail: { op: "list" } }), violation(2), event(3, { count: 5, pid: 9 })];
  for (const host of ["a.test", "b.test"])
    await app.api(EVENTS, { body: { run: newRun({ analysis_id: from, host }), events: sent } });
  const exported = await get(`sandbox-audit/export?analysis_id=${from}&format=jsonl`);
  const { body } = await upload(to, exported);
  expect(body).toMatchObject({ format: "jsonl", added: 6, run_count: 2, analysis_status: "quarantined" });
  for (const host of ["a.test", "b.test"])
    expect((await eventsOf(to)).filter((stored) => stored.host === host).reverse()).toMatchObject(sent);
});

test("imports are no collectors, and stay out of replay and the rollout", async () => {
  const policy = `p-${randomUUID()}`;
  const yaml = "version: 1\nseverity_rules: {critical: {paths: [/srv/secret]}}\n";
  await app.api(`/api/senate/policies/${policy}`, { method: "PUT", body: { yaml, base_version: 0 } });
  const line = '{"kind":"fs_write","path_or_addr":"/srv/secret/a"}';
  const { body } = await upload(randomUUID(), line, `&policy=${policy}&dry_run=true&host=foreign.test`);
  expect(body.by_severity.critical).toBe(1);
  expect(JSON.stringify([await get("collectors"), await get("rollout")])).not.toContain("foreign.test");
  expect((await app.api(`/api/senate/policies/${policy}/replay`, { body: { yaml } })).body.events).toBe(0);
});

test("bad lines exit 1, and a file that is refused exits 2 and leaves nothing", async () => {
  const id = randomUUID();
  const damaged = join(temporaryFolder(), "damaged.log");
  writeFileSync(damaged, `oops\n${TETRAGON}`);
  expect(await command(["--analysis-id", id, damaged])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("imported 6 events as tetragon; left out 1 bad line."),
    stderr: `sandbox-audit: ${damaged}:1: This line is not a JSON object.\n`,
  });
  expect(await command(["--analysis-id", id, "missing.log", "package.json", EXAMPLE])).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("nothing added"),
    stderr: expect.stringMatching(/missing.log: The file does not exist.\n.*package.json: .*no known format/),
  });

  const untouched = randomUUID();
  // More than may be open at once, so a refusal must free its place.
  for (let round = 0; round < 5; round++)
    expectProblem(await upload(untouched, "a,b"), 422, /tetragon, falco/);
  expectProblem(await upload(untouched, TETRAGON, "&policy=nope"), 404, /no policy named/);
  expectProblem(await upload(untouched, TETRAGON, "&home=here"), 400, /home: expected an absolute path/);
  expect((await app.api(`/api/senate/analyses/${untouched}`)).status).toBe(404);
});
