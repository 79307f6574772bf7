import { generateKeyPairSync } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { verifyEvidence } from "@/collectors/cli/evidence/verify";
import { keyIdOf, publicPem } from "@/lib/evidence/signing";
import { ingestBatch } from "@/lib/console/ingest/ingest";
import { checkSeal } from "@/lib/console/runs/seals/check-seal";
import { loadSealKeys } from "@/server/seal-keys";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, expectProblem, newRun, violation } from "../support/console-data";
import { command, openTestDatabase } from "../support/database";
import { POSTGRES, query, skipPostgres } from "../support/postgres";
import { temporaryFolder } from "../support/temporary-folder";

const FINISHED = { finished_at: "2027-01-05T10:01:00.000Z", exit_code: 0 };
const POLICY = { name: "p", hash: "h", yaml: "version: 1\n" };
const saved = (text: string) => {
  const file = join(temporaryFolder(), "file");
  writeFileSync(file, text);
  return file;
};

describe.skipIf(skipPostgres)(`seals, on ${POSTGRES}`, () => {
  let app: TestConsole;
  let key: string;
  beforeAll(async () => {
    app = await startTestConsole();
    key = join(app.home, "config/seal.pub");
  });
  afterAll(() => app.stop());

  const post = (run, events) => app.api(EVENTS, { body: { run, events } });
  const statusOf = async ({ id }) => (await app.api(`/api/senate/runs/${id}/seal`)).body;
  const change = ({ id }, text) => query(app.databaseUrl!, text.replaceAll("RUN", `'${id}'`));
  const offline = (text) => verifyEvidence(saved(text), { key });
  async function bundleOf({ id }) {
    const headers = { authorization: `Bearer ${app.adminToken}` };
    return (await fetch(`${app.url}/api/senate/runs/${id}/bundle`, { headers })).text();
  }
  async function sealedRun(seqs = [1, 2, 3]) {
    const run = newRun({ ...FINISHED, last_seq: 4, policy: POLICY });
    const raw_detail = { text: "é\u2028\n\0\ud800", numbers: [1e21, 1e-7, 0.1], 10: 1, 9: 2 };
    await post(run, [...seqs.map((seq) => event(seq, { raw_detail })), violation(4)]);
    return run;
  }

  test("a finished run's bundle verifies offline, with its policy, verdict and profile", async () => {
    const run = await sealedRun();
    const [{ id }] = (await app.api(`/api/senate/reviews?analysis_id=${run.analysis_id}`)).body.reviews;
    await app.api(`/api/senate/reviews/${id}/verdict`, { body: { verdict: "confirmed", note: "Theft." } });
    expect(await statusOf(run)).toMatchObject({ status: "intact", events: 4 });
    const text = await bundleOf(run);
    const lines = text
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(lines).toMatchObject([
      { run: { policy: POLICY } },
      ...[1, 2, 3, 4].map((seq) => ({ seq })),
      { verdicts: [{ verdict: "confirmed", history: [{}, { detail: { note: "Theft." } }] }] },
    ]);

    const served = saved(JSON.stringify((await app.api("/api/senate/seal-keys")).body));
    const stranger = saved(publicPem(generateKeyPairSync("ed25519").publicKey));
    const verify = (home, ...flags) =>
      command(["evidence", "verify", saved(text), ...flags], { SANDBOX_AUDIT_HOME: home });
    const elsewhere = temporaryFolder();
    expect(
      await Promise.all([
        verify(app.home),
        verify(elsewhere, "--key", served),
        verify(elsewhere),
        verify(app.home, "--key", stranger),
      ]),
    ).toMatchObject([
      { status: 0, stdout: expect.stringContaining("4 events"), stderr: "" },
      { status: 0, stderr: "" },
      { status: 0, stderr: expect.stringContaining("came with the bundle") },
      { status: 1, stdout: expect.stringContaining("not trusted here") },
    ]);
  });

  test("a run's changes are cut to size, and sealed with it", async () => {
    const file = { path: "a\0", change: "added", type: "file", diff: "+".repeat(20_000) };
    const changes = { before: "abcd", after: null, kept: false, added: 600, modified: 0, deleted: 0 };
    const run = newRun({ ...FINISHED, last_seq: 1, changes: { ...changes, files: Array(600).fill(file) } });
    expect((await post({ ...run, changes: { ...changes, files: [], before: "; id" } }, [])).status).toBe(422);
    await post(run, [event(1)]);
    const { files } = (await app.api(`/api/senate/runs/${run.id}/changes`)).body.changes;
    expect([files.length, files[0].path, files[0].diff.length]).toEqual([500, "a␀", 16_384]);
    expect(files.filter(({ diff }) => diff)).toHaveLength(16);
    expect(await statusOf(run)).toMatchObject({ status: "intact" });
    await change(run, `update run_capture set changes = changes || '{"added": 0}' where run_id = RUN`);
    expect(JSON.stringify(await statusOf(run))).toContain("in: changes");
  });

  const ofEvent = (seq) => `run_id = RUN and seq = ${seq}`;
  test.each([
    [
      "an event is changed",
      `update sandbox_audit_event set path_or_addr = '/x' where ${ofEvent(2)}`,
      /changed/,
    ],
    [
      "a detail is changed",
      `update sandbox_audit_event set raw_detail = '{"n": 1e999}' where ${ofEvent(2)}`,
      /changed/,
    ],
    ["a time is changed", `update sandbox_audit_event set ts = 'infinity' where ${ofEvent(2)}`, /changed/],
    [
      "an event is removed",
      `delete from sandbox_audit_event where ${ofEvent(2)}`,
      /4 events were sealed, and there are now 3/,
    ],
    [
      "two events change places",
      [
        [1, 9],
        [2, 1],
        [9, 2],
      ]
        .map(([from, to]) => `update sandbox_audit_event set seq = ${to} where ${ofEvent(from)}`)
        .join(";"),
      /moved/,
    ],
    [
      "the tail is cut off, and the run's counts are made to agree",
      `delete from sandbox_audit_event where ${ofEvent(4)}; update run set last_seq = 3, event_count = 3 where id = RUN`,
      /last_seq/,
    ],
    [
      "the policy is changed",
      "update run_policy_text set yaml = '' where analysis_id in (select analysis_id from run where id = RUN)",
      /policy/,
    ],
    [
      "the seal is changed",
      `update run_seal set statement = statement || '{"events": 3}' where run_id = RUN`,
      /signature/,
    ],
    [
      "another run's seal is put in",
      "update run_seal set (statement, signature) = (select statement, signature from run_seal where run_id <> RUN limit 1) where run_id = RUN",
      /signature|record/,
    ],
    ["a new seal is asked for", "update run_seal set is_due = true where run_id = RUN", /signature/],
  ])("verification fails in the console and offline when %s", async (_, statements, cause) => {
    const run = await sealedRun();
    await change(run, statements);
    // No later batch gets it sealed afresh.
    await post(run, [event(7)]);
    await change(run, `delete from sandbox_audit_event where ${ofEvent(7)}`);
    expect(await statusOf(run)).toMatchObject({ status: "broken", message: expect.stringMatching(cause) });
    expect(await offline(await bundleOf(run))).toMatchObject({ passes: false });
  });

  test("any edit of a bundle fails verification, and saving it with other line ends does not", async () => {
    const text = await bundleOf(await sealedRun());
    const lines = text.trimEnd().split("\n");
    const inOrder = (...places) => places.map((place) => lines[place]).join("\n");
    const edits = [
      inOrder(0, 1, 3, 4, 5),
      inOrder(0, 2, 1, 3, 4, 5),
      inOrder(0, 1, 2, 3, 5),
      inOrder(0, 1, 2, 3, 4),
      inOrder(0, 1, 2, 3, 4, 5, 5),
      text.replace('"/data/2"', '"/data/x"'),
      text.replace('"/data/2"', '"\\ud800"'),
      text.replace('"status":"open"', '"status":"closed"'),
      text.replace('"files_read":["/data/1",', '"files_read":['),
      text.replace('"yaml":"version', '"yaml":"#version'),
    ];
    for (const edited of edits) expect((await offline(edited)).text).toContain("NOT intact");
    expect((await offline(`\ufeff${text.replaceAll("\n", "\r\n\r\n")}`)).passes).toBe(true);
  });

  test("a late event is stored and sealed with the rest", async () => {
    const run = await sealedRun([1, 3]);
    const first = await statusOf(run);
    await post(run, [event(1)]);
    expect(await statusOf(run)).toEqual(first);
    await post({ ...run, labels: { late: "yes" } }, [event(2)]);
    expect(await statusOf(run)).toMatchObject({ status: "intact", events: 4 });
  });

  test("a run that is going, or whose seal was removed, has none and gets none", async () => {
    const [going, stripped] = [newRun(), await sealedRun()];
    await post(going, [event(1)]);
    await change(stripped, "delete from run_seal where run_id = RUN");
    await post(stripped, [event(5)]);
    expect([(await statusOf(going)).status, (await statusOf(stripped)).status]).toEqual([
      "unsealed",
      "unsealed",
    ]);
    expectProblem(await app.api(`/api/senate/runs/${going.id}/bundle`), 409, /not sealed/);
  });

  test("a large run is sealed in the background", async () => {
    const run = newRun();
    for (const start of [0, 5000])
      await post(
        run,
        Array.from({ length: 5000 }, (_, n) => event(start + n + 1)),
      );
    await post({ ...run, ...FINISHED }, [event(10_001)]);
    const patience = { timeout: 60_000, interval: 500 };
    await expect.poll(() => statusOf(run), patience).toMatchObject({ status: "intact", events: 10_001 });
    expect((await offline(await bundleOf(run))).passes).toBe(true);
  });

  test("a check ends when its request is cancelled", async () => {
    const { ctx, close } = await openTestDatabase("postgres");
    onTestFinished(close);
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const keys = { signing: privateKey, trusted: [publicKey] };
    const run = newRun(FINISHED);
    await ingestBatch(ctx, { run, events: [event(1)] }, keys);
    expect(await checkSeal(ctx, run.id, keys)).toMatchObject({ status: "intact" });
    await expect(checkSeal(ctx, run.id, keys, AbortSignal.abort())).rejects.toThrow(/cancelled/);
  });
});

test("the key is made once, former keys stay trusted, and a bad file is named", () => {
  const folder = temporaryFolder();
  const { keys, notice } = loadSealKeys(undefined, folder);
  expect(notice).toMatch(/new key/);
  expect(statSync(join(folder, "seal.key")).mode & 0o777).toBe(0o600);
  const again = loadSealKeys(undefined, folder);
  expect([keyIdOf(again.keys.signing!), again.notice]).toEqual([keyIdOf(keys.signing!), undefined]);

  const pemOf = ({ privateKey }) => privateKey.export({ type: "pkcs8", format: "pem" });
  const next = generateKeyPairSync("ed25519");
  const rotated = loadSealKeys(saved(pemOf(next) + readFileSync(join(folder, "seal.pub"))), folder).keys;
  expect([rotated.signing!, ...rotated.trusted].map(keyIdOf)).toEqual(
    [next.publicKey, next.publicKey, keys.signing!].map(keyIdOf),
  );

  expect(() => loadSealKeys(join(folder, "seal.pub"), folder)).toThrow(/no private key/);
  expect(() => loadSealKeys(saved(pemOf(generateKeyPairSync("x25519"))), folder)).toThrow(/not for Ed25519/);
  expect(loadSealKeys(undefined, join(saved(""), "below-a-file")).notice).toMatch(/will not be sealed/);
});
