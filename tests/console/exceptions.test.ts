import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { exceptionPageSchema } from "@/lib/console/reviews/exceptions/list";
import { reviewWithRerunSchema } from "@/lib/console/reviews/rerun";
import { startTestConsole, type TestConsole } from "../support/console";
import { EVENTS, expectProblem, newRun, violation } from "../support/console-data";
import { POSTGRES, query, skipPostgres } from "../support/postgres";

const KEY = "~/.ssh/deploy";
const YAML = "version: 1\n";
const at = (seq: number, path_or_addr: string, fields = {}) => ({
  ...violation(seq, "critical"),
  path_or_addr,
  rule: "fs_reads.blocked_prefixes",
  ...fields,
});

// The browser's journey covers the embedded database.
describe.skipIf(skipPostgres)(`exceptions on ${POSTGRES}`, () => {
  let app: TestConsole;
  let reviewer: { token: string };
  beforeAll(async () => {
    app = await startTestConsole({ database: "postgres" });
    reviewer = { token: await app.createToken("reviewer") };
  });
  afterAll(() => app.stop());

  const api = (path: string, body?: unknown, as = {}) => app.api(`/api/senate/${path}`, { body, ...as });
  const rerunOf = async ({ id }) => reviewWithRerunSchema.parse((await api(`reviews/${id}`)).body).rerun;
  const decide = ({ id }, verdict = "false_positive") => api(`reviews/${id}/verdict`, { verdict }, reviewer);
  const propose = ({ id }, fields = {}) =>
    api("exceptions", { review_id: id, kind: "read", target: KEY, reason: "Deploys", ...fields }, reviewer);
  const answer = ({ id }, step: string, note?: string) => api(`exceptions/${id}/${step}`, { note });
  const activeFor = async (policy: string, source: string, analysis = "") =>
    (await api(`exceptions/active?policy=${policy}&source=${source}&analysis_id=${analysis}`)).body
      .exceptions;
  const pageText = async (path: string, as = {}) =>
    (await app.api(`/senate/${path}`, as)).body
      .replace(/<script.*?<\/script>|<!--.*?-->/gs, "")
      .replace(/<[^>]*>/g, "");

  /** Under a policy of its own, unless one is named. */
  async function openTask({ events = [at(1, "/home/u/.ssh/deploy")], policy = {}, ...fields }: any = {}) {
    const under = policy && {
      name: `p-${randomUUID()}`,
      source: "console",
      hash: "h",
      yaml: YAML,
      ...policy,
    };
    const run = newRun({ home: "/home/u", scratch: "/work/job", policy: under, ...fields });
    await app.api(EVENTS, { body: { run, events } });
    const { reviews } = (await api(`reviews?analysis_id=${run.analysis_id}`)).body;
    return { ...reviews[0], policy: under?.name };
  }

  async function releasedTask(options = {}) {
    const task = await openTask(options);
    await decide(task);
    return task;
  }

  test("a release warns of a rerun until an exception is approved, and again once it is revoked", async () => {
    const task = await openTask();
    const warning = {
      stopped_again: true,
      causes: [{ severity: "critical", allowance: { kind: "read", target: KEY }, proposed_id: null }],
    };
    expect(await rerunOf(task)).toMatchObject(warning);
    expect((await decide(task)).body.rerun).toMatchObject(warning);

    const { body: exception } = await propose(task, { target: "~//.ssh/deploy/" });
    expect(exception).toMatchObject({
      status: "proposed",
      target: KEY,
      scope: "analysis",
      narrowest: null,
      cause_severity: "critical",
      opens: [{ target: KEY, severity: "critical" }],
    });
    expect(await rerunOf(task)).toMatchObject({
      stopped_again: true,
      causes: [{ proposed_id: exception.id }],
    });
    expect(await activeFor(task.policy, "console", task.analysis_id)).toEqual([]);
    expect((await api(`exceptions/${exception.id}/replay`)).body).toMatchObject({
      newly_allowed: 1,
      newly_denied: 0,
    });

    expectProblem(await api(`exceptions/${exception.id}/approve`, {}, reviewer), 403, /admin/);
    expectProblem(await answer(exception, "revoke"), 409, /not been approved/);
    await answer(exception, "approve");
    expect(await rerunOf(task)).toEqual({ stopped_again: false, causes: [], has_more: false });
    expect(await activeFor(task.policy, "console", task.analysis_id)).toEqual([
      { id: exception.id, kind: "read", target: KEY, expires_at: null },
    ]);
    expect(await activeFor(task.policy, "console", "another")).toEqual([]);
    expect(await activeFor("another", "console", task.analysis_id)).toEqual([]);

    await answer(exception, "revoke", "Key rotated");
    expect(await activeFor(task.policy, "console", task.analysis_id)).toEqual([]);
    expect(await rerunOf(task)).toMatchObject(warning);
    expectProblem(await answer(exception, "approve"), 409, /ADMIN_TOKEN has already revoked/);
    expect((await api(`reviews/${task.id}/history`)).body.history.slice(2)).toMatchObject([
      { action: "exception.proposed", actor: "test reviewer", note: "Deploys", exception: { target: KEY } },
      { action: "exception.approved" },
      { action: "exception.revoked", note: "Key rotated" },
    ]);
  });

  test("a rerun is judged by the console's current version, and a file's by its recorded text", async () => {
    const name = `p-${randomUUID()}`;
    const events = [
      at(1, "/etc/app.conf", { kind: "fs_write", severity: "high" }),
      at(2, "/opt/x", { kind: "fs_write", severity: "medium" }),
    ];
    const named = await openTask({ events, policy: { name } });
    const file = await openTask({ events, policy: { name, source: "file" } });
    const save = (base_version: number, level: string) =>
      api(`policies/${name}`, { yaml: `${YAML}quarantine_at: ${level}\n`, base_version }, { method: "PUT" });
    const targetsOf = async (task) => (await rerunOf(task))!.causes.map(({ allowance }) => allowance?.target);

    await save(0, "critical");
    expect(await targetsOf(named)).toEqual([]);
    await save(1, "medium");
    expect(await targetsOf(named)).toEqual(["/etc/app.conf", "/opt/x"]);
    expect(await targetsOf(file)).toEqual(["/etc/app.conf"]);
  });

  test.each([
    [/did not record its policy/, { policy: null }],
    [/cannot be read/, { policy: { source: "file", yaml: "versoin: [" } }],
    [/did not record its HOME/, { home: null }],
    [/guards the collector/, { events: [at(1, "/own/token", { rule: "collector.secrets" })] }],
    [/redacted/, { events: [at(1, "/home/u/.ssh/[redacted]")] }],
    [/No rule of a policy/, { events: [at(1, "injection", { kind: "finding" })] }],
  ])("a cause with no exception says why: %s", async (reason, options) => {
    const task = await releasedTask(options);
    expect(await rerunOf(task)).toMatchObject({
      stopped_again: true,
      causes: [{ allowance: null, refusal: expect.stringMatching(reason) }],
    });
    expectProblem(await propose(task), 422, reason);
  });

  test("a manual quarantine needs no exception", async () => {
    const run = newRun();
    await app.api(EVENTS, { body: { run, events: [] } });
    const { body: task } = await api(`analyses/${run.analysis_id}/quarantine`, { reason: "Odd bill" });
    expect(await pageText(`reviews/${task.id}`)).toContain("Quarantined by hand: a release is enough");
    expect((await decide(task)).body.rerun).toMatchObject({ stopped_again: false });
    expectProblem(await propose(task), 409, /needs no exception/);
  });

  test("a bad proposal is refused with its cause, and a broad one is marked", async () => {
    const task = await openTask({ events: [at(1, "/home/u/.config/gh/hosts.yml")] });
    const target = "~/.config";
    expectProblem(await propose(task, { target }), 409, /needs a released task/);
    await decide(task);
    for (const [fields, detail] of [
      [{ target: "/" }, /every file/],
      [{ target: "/home/u" }, /whole home/],
      [{ target: "~/.aws" }, /none of this task's violations.*~\/.config\/gh\/hosts.yml/],
      [{ kind: "address", target: "nowhere" }, /not an IP address/],
      [{ expires_at: "2020-01-01T00:00:00Z" }, /expires_at: must be in the future/],
      [{ expires: "2999-01-01T00:00:00Z" }, /"expires"/],
      [{ reason: " " }, /reason: must not be empty/],
    ] as const) {
      expectProblem(await propose(task, { target, ...fields }), 422, detail);
    }
    const racing = await Promise.all([propose(task, { target }), propose(task, { target })]);
    const [won, lost] = racing.sort((a, b) => a.status - b.status);
    expectProblem(lost, 409, /test reviewer has already proposed/);
    expect(won.body.narrowest).toBe("~/.config/gh/hosts.yml");
    expect(won.body.opens).toContainEqual({ target: "~/.config/gcloud", severity: "critical" });
    expect(await pageText(`exceptions/${won.body.id}`)).toMatch(
      /rated critical.*gcloud.*Broader than the job needed/,
    );
  });

  test("an exception for a whole policy reaches its other analyses, but never a file's run", async () => {
    const task = await releasedTask();
    const other = await openTask({
      policy: { name: task.policy },
      home: "/home/v",
      events: [at(1, "/home/v/.ssh/deploy")],
    });
    const file = await releasedTask({ policy: { name: task.policy, source: "file" } });
    expectProblem(await propose(file, { scope: "policy" }), 422, /policy file/);
    await answer((await propose(task, { scope: "policy" })).body, "approve");
    expect([(await rerunOf(other))!.stopped_again, (await rerunOf(file))!.stopped_again]).toEqual([
      false,
      true,
    ]);
    expect(await activeFor(task.policy, "file", file.analysis_id)).toEqual([]);
    await answer((await propose(file)).body, "approve");
    expect(await activeFor(task.policy, "file", file.analysis_id)).toHaveLength(1);
  });

  test("of two admins, the second is told who got there first", async () => {
    const { body: exception } = await propose(await releasedTask());
    expectProblem(await answer(exception, "decline", " "), 422, /must say why/);
    const replies = await Promise.all([answer(exception, "approve"), answer(exception, "decline", "No")]);
    const [won, lost] = replies.sort((a, b) => a.status - b.status);
    expectProblem(lost, 409, new RegExp(`ADMIN_TOKEN has already ${won.body.status}`));
    expectProblem(await answer({ id: "nonsense" }, "approve"), 404, /no such exception/);
  });

  test("reopening a task withdraws its proposals, and flags what was approved", async () => {
    const task = await releasedTask({ events: [at(1, "/home/u/.ssh/deploy"), at(2, "/home/u/.aws/key")] });
    const [waiting, approved] = [
      (await propose(task)).body,
      (await propose(task, { target: "~/.aws/key" })).body,
    ];
    await answer(approved, "approve");
    await api(`reviews/${task.id}/reopen`, {}, reviewer);
    expect((await decide(task, "confirmed")).body.rerun).toBeNull();
    expectProblem(await answer(waiting, "approve"), 409, /test reviewer.*the task was reopened/);
    expectProblem(await propose(task), 409, /was confirmed/);
    expect(await pageText(`exceptions?review_id=${task.id}`)).toMatch(/ActiveIts task was since confirmed/);
  });

  test("a proposal is flagged once its rerun is confirmed in another task", async () => {
    const task = await releasedTask();
    const { body: waiting } = await propose(task);
    await decide(await openTask({ analysis_id: task.analysis_id }), "confirmed");
    expect(await pageText(`exceptions/${waiting.id}`)).toContain("Its analysis is rejected");
  });

  test("tasks that are decided together each get their warning, on the next page too", async () => {
    const tasks = [await openTask(), await openTask()];
    const apart = await releasedTask();
    const { body } = await api("reviews/verdicts", {
      tasks: tasks.map(({ id }) => ({ id })),
      verdict: "benign",
    });
    expect(body.reviews.map(({ rerun }) => rerun.stopped_again)).toEqual([true, true]);
    const text = await pageText(`reviews/${apart.id}?decided=${tasks[0].id}`);
    expect(text).toContain("Reruns of 2 released tasks would be stopped again");
    expect(text).toContain(`${tasks[1].analysis_id.slice(-8)} needs to read ${KEY}`);
  });

  test("the list is paged and filtered, and admins see how many wait", async () => {
    const task = await releasedTask({
      events: ["a", "b", "c"].map((name, index) => at(index + 1, `/home/u/.ssh/${name}`)),
    });
    const made: any[] = [];
    for (const name of "abc") made.push((await propose(task, { target: `~/.ssh/${name}` })).body);
    await answer(made[1], "decline", "No");
    const list = async (more: string) =>
      exceptionPageSchema.parse((await api(`exceptions?policy=${task.policy}&${more}`)).body);
    const first = await list("limit=2");
    const second = await list(`limit=2&cursor=${first.next_cursor}`);
    expect([...first.exceptions, ...second.exceptions].map(({ id }) => id)).toEqual(
      made.map(({ id }) => id).reverse(),
    );
    expect(second.next_cursor).toBeNull();
    expect((await list("status=declined,revoked")).exceptions).toMatchObject([
      { id: made[1].id, decision_note: "No" },
    ]);

    const count = (await api("exceptions?status=proposed")).body.exceptions.length;
    expect(await pageText("runs")).toContain(`${count} exceptions waiting`);
    expect(await pageText("runs", reviewer)).not.toContain("exceptions waiting");
  });

  test("what has expired is not served, cannot be approved, and can be proposed again", async () => {
    const task = await releasedTask();
    const expires_at = "2999-01-01T00:00:00.000Z";
    const expire = ({ id }) =>
      query(
        app.databaseUrl!,
        "update policy_exception set expires_at = now() - interval '1 s' where id = $1",
        [id],
      );
    const { body: unanswered } = await propose(task, { expires_at });
    await expire(unanswered);
    expectProblem(await answer(unanswered, "approve"), 409, /expired at/);

    const { body: approved } = await answer((await propose(task, { expires_at })).body, "approve");
    expect(await activeFor(task.policy, "console", task.analysis_id)).toMatchObject([{ expires_at }]);
    await expire(approved);
    expect(await activeFor(task.policy, "console", task.analysis_id)).toEqual([]);
    expect((await api(`exceptions/${approved.id}`)).body.status).toBe("expired");
    expect((await rerunOf(task))!.stopped_again).toBe(true);
  });
});
