import { createHash, randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { EVENTS, expectProblem, newRun } from "../support/console-data";
import { POSTGRES, skipPostgres } from "../support/postgres";

const POLICIES = "/api/senate/policies";
const newName = () => `policy-${randomUUID()}`;
const numbered = (mark: number) => `version: 1 # ${mark}\n`;

const ALIAS_BOMB = Array.from({ length: 12 }, (_, level) => {
  const item = level === 0 ? "x" : `*a${level - 1}`;
  return `a${level}: &a${level} [${Array(9).fill(item).join(", ")}]`;
}).join("\n");

// Saves can race only on a real server. The browser tests use the embedded database.
describe.skipIf(skipPostgres)(`policies on ${POSTGRES}`, () => {
  let app: TestConsole;
  beforeAll(async () => void (app = await startTestConsole({ database: "postgres" })));
  afterAll(() => app.stop());

  const get = (path: string) => app.api(`${POLICIES}/${path}`);
  const put = (name: string, yaml: string, base_version: number, note?: string) =>
    app.api(`${POLICIES}/${name}`, { method: "PUT", body: { yaml, base_version, note } });
  const rollBack = (name: string, version: number, base_version: number) =>
    app.api(`${POLICIES}/${name}/rollback`, { body: { version, base_version } });

  test("a collector gets the text byte for byte, and saving it again adds no version", async () => {
    const name = newName();
    const yaml = "\uFEFF# für später 🙂\r\nversion:   1\r\n\r\nextends: CI # kept\n  ";
    const hash = createHash("sha256").update(yaml).digest("hex");
    const saved = await put(name, yaml, 0, " first ");
    expect(saved.body).toMatchObject({ name, version: 1, yaml, hash, note: "first" });
    const token = await app.createToken("collector");
    expect((await app.api(`${POLICIES}/${name}`, { token })).body).toEqual(saved.body);
    expect((await put(name, yaml, 1, "again")).body).toEqual(saved.body);
  });

  test.each([
    ["a typo", "version: 1\r\nnetwork:\r\n  mod: open\r\n", 3, 3, /Did you mean "mode"/],
    ["a NUL", "version: 1\n# a\0", 2, 4, /NUL/],
    ["a lone surrogate", "version: 1 # \ud800", 1, 14, /surrogate/],
    ["bytes lost in decoding", "version: 1 # f\uFFFDr", 1, 15, /not UTF-8/],
    ["no text", "", 1, 1, /empty/],
    ["over 1 MB", `version: 1\n#${"x".repeat(2 ** 20)}`, 1, 1, /larger than 1 MB/],
    ["an alias bomb", ALIAS_BOMB, 6, 9, /aliases/],
  ])("%s is refused with its place and cause", async (_, yaml, line, column, cause) => {
    const name = newName();
    const reply = await put(name, yaml, 0);
    expectProblem(reply, 422, cause);
    expect(reply.body.issues).toEqual([{ line, column, message: expect.stringMatching(cause) }]);
    expectProblem(await get(name), 404, /no policy named/);
  });

  test("a policy of exactly 1 MB is saved", async () => {
    expect((await put(newName(), "version: 1\n#".padEnd(2 ** 20, '"'), 0)).status).toBe(200);
  });

  test("wrong names and numbers are refused", async () => {
    for (const name of ["team.yaml", "a%00b", "a%2Fb", "x".repeat(65)]) {
      expectProblem(await put(name, numbered(1), 0), 422, /cannot be a policy's name/);
      for (const path of ["", "/versions", "/versions/1"])
        expectProblem(await get(name + path), 404, /no policy/);
    }
    for (const base of [-1, 1.5, 2 ** 40])
      expectProblem(await put("ci", numbered(1), base), 422, /base_version/);
    for (const version of ["9", "x", "99999999999"])
      expectProblem(await get(`ci/versions/${version}`), 404, /no version/);
    expectProblem(await put(newName(), numbered(1), 3), 409, /must be 0/);
  });

  test("of racing saves exactly one wins, and the others learn who", async () => {
    const name = newName();
    for (const base of [0, 1]) {
      const replies = await Promise.all(
        [1, 2, 3, 4, 5].map((mark) => put(name, numbered(base * 10 + mark), base)),
      );
      const [winner, ...losers] = replies.toSorted((a, b) => a.status - b.status);
      expect((await get(name)).body).toEqual({ ...winner!.body, version: base + 1 });
      for (const loser of losers)
        expectProblem(loser, 409, RegExp(`SANDBOX_AUDIT_ADMIN_TOKEN saved version ${base + 1}`));
    }
  });

  test("a rollback adds a version, and a preset's history starts with the built-in one", async () => {
    const name = "coding-agent";
    const { body: builtIn } = await get(name);
    expect(builtIn).toMatchObject({
      version: 0,
      yaml: "version: 1\nextends: coding-agent\n",
      author: null,
    });
    await put(name, numbered(1), 0);
    await put(name, numbered(2), 1);
    expectProblem(await rollBack(name, 1, 1), 409, /saved version 2/);
    expectProblem(await rollBack(name, 7, 2), 404, /no version/);
    expect((await rollBack(name, 1, 2)).body).toMatchObject({
      version: 3,
      yaml: numbered(1),
      note: "Rolled back to version 1",
    });
    expect((await rollBack(name, 0, 3)).body).toMatchObject({ version: 4, hash: builtIn.hash });
    expect((await get(`${name}/versions/2`)).body.yaml).toBe(numbered(2));

    const { body: first } = await get(`${name}/versions?limit=4`);
    expect(first.versions.map(({ version }: any) => version)).toEqual([4, 3, 2, 1]);
    const { body: rest } = await get(`${name}/versions?limit=4&cursor=${first.next_cursor}`);
    expect(rest).toMatchObject({ versions: [{ version: 0 }], next_cursor: null });
  });

  test("the list counts a policy's recent runs, but not those of a file with its name", async () => {
    const name = newName();
    const { yaml, hash } = (await put(name, numbered(1), 0)).body;
    const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
    const latest = daysAgo(1);
    for (const [source, started_at] of [
      ["console", latest],
      [undefined, daysAgo(2)],
      ["console", daysAgo(8)],
      ["file", daysAgo(0)],
    ]) {
      await app.api(EVENTS, {
        body: { run: newRun({ policy: { name, yaml, hash, source }, started_at }), events: [] },
      });
    }
    const { policies } = (await app.api(POLICIES)).body;
    expect(policies).toContainEqual(
      expect.objectContaining({ name, version: 1, preset: false, runs_last_week: 2, last_run_at: latest }),
    );
    expect(policies).toContainEqual(
      expect.objectContaining({ name: "default", version: 0, preset: true, last_run_at: null }),
    );
  });

  test("the JSON Schema needs no sign-in", async () => {
    const { body } = await app.api("/api/policy.schema.json", { token: null });
    expect(body).toMatchObject({ required: ["version"], additionalProperties: false });
    expect(body.properties.quarantine_at.description).toMatch(/severity/);
  });
});
