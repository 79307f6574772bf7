import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { reviewPageSchema } from "@/lib/console/reviews/list";
import { newUser } from "../support/accounts";
import { startTestConsole, type TestConsole } from "../support/console";
import { USUAL_DATABASES, event, EVENTS, expectProblem, newRun, violation } from "../support/console-data";
import { query } from "../support/postgres";

for (const { database, title, skip } of USUAL_DATABASES) {
  describe.skipIf(skip)(`quarantine on ${title}`, () => {
    let app: TestConsole;
    beforeAll(async () => void (app = await startTestConsole({ database })));
    afterAll(() => app.stop());

    const send = async (run, ...events) =>
      (await app.api(EVENTS, { body: { run, events } })).body.analysis_status;
    const decide = (task, verdict) =>
      app.api(`/api/senate/reviews/${task.id}/verdict`, { body: { verdict, note: "seen" } });
    const reopen = (task) => app.api(`/api/senate/reviews/${task.id}/reopen`, { method: "POST" });
    const tasksOf = async ({ analysis_id }) =>
      reviewPageSchema.parse((await app.api(`/api/senate/reviews?analysis_id=${analysis_id}`)).body).reviews;
    const rerun = ({ analysis_id }) => newRun({ analysis_id });
    const act = (task, action, body = {}, as = {}) =>
      app.api(`/api/senate/reviews/${task.id}/${action}`, { body, ...as });
    const together = (tasks, verdict = "benign") =>
      app.api("/api/senate/reviews/verdicts", { body: { tasks, verdict } });
    const historyOf = async (task) => (await app.api(`/api/senate/reviews/${task.id}/history`)).body.history;
    const quarantine = ({ analysis_id }, body: object = { reason: "Odd bill" }) =>
      app.api(`/api/senate/analyses/${encodeURIComponent(analysis_id)}/quarantine`, { body });
    const at = (seq, path_or_addr, severity = "high") => ({ ...violation(seq, severity), path_or_addr });
    const pageText = async (path) =>
      (await app.api(`/senate/reviews${path}`)).body
        .replace(/<script.*?<\/script>|<!--.*?-->/gs, "")
        .replace(/<[^>]*>/g, "");

    async function openTask(events = [violation(1)], fields = {}) {
      const run = newRun(fields);
      await send(run, ...events);
      return { run, ...(await tasksOf(run))[0] };
    }

    test("racing batches of racing runs open one task, with the worst cause", async () => {
      const first = newRun();
      const runs = [first, rerun(first), rerun(first), rerun(first)];
      const sends = runs.flatMap((run) => [1, 2, 3, 4].map((seq) => send(run, violation(seq))));
      sends.push(send(runs[2], event(5), violation(6, "critical")));
      expect(new Set(await Promise.all(sends))).toEqual(new Set(["quarantined"]));
      expect(await tasksOf(first)).toMatchObject([
        { status: "open", severity: "critical", run_id: runs[2].id, cause: { seq: 6 } },
      ]);
    });

    test("only an enforcing run quarantines, from its own threshold", async () => {
      expect(await send(newRun({ mode: "dry-run" }), violation(1, "critical"))).toBe("active");
      expect(await send(newRun(), violation(1, "medium"))).toBe("active");
      expect(await send(newRun({ quarantine_at: "critical" }), violation(1))).toBe("active");
      expect(await send(newRun({ quarantine_at: "medium" }), event(1, { severity: "medium" }))).toBe(
        "quarantined",
      );
    });

    test("late and re-sent batches do not undo a release, but a new run's violation does", async () => {
      const run = newRun();
      const joined = rerun(run);
      await send(run, violation(1));
      await send(joined, violation(1));
      await decide((await tasksOf(run))[0], "false_positive");
      expect(await send(run, violation(1), violation(2, "critical"))).toBe("active");
      expect(await send(joined, violation(2))).toBe("active");
      expect(await send(rerun(run), violation(1))).toBe("quarantined");
      const [open, closed] = await tasksOf(run);
      expect([open.status, closed.status]).toEqual(["open", "closed"]);
      expectProblem(await reopen(closed), 409, /another open task/);
    });

    test("one of two racing verdicts wins", async () => {
      const run = newRun();
      await send(run, violation(1));
      const [task] = await tasksOf(run);
      const replies = await Promise.all([decide(task, "benign"), decide(task, "confirmed")]);
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
      expect(await send(run)).toBe(replies[0].status === 200 ? "active" : "rejected");
    });

    test("a rejected analysis stays so until its task is reopened and released", async () => {
      const run = newRun();
      await send(run, violation(1));
      const [task] = await tasksOf(run);
      await decide(task, "confirmed");
      expect(await send(rerun(run), violation(1))).toBe("rejected");
      expect(await tasksOf(run)).toMatchObject([{ verdict: "confirmed", note: "seen" }]);
      await reopen(task);
      expect(await send(run)).toBe("quarantined");
      await decide(task, "benign");
      expect(await send(run)).toBe("active");
    });

    test.each([
      ["another run joined it", (run) => send(rerun(run), violation(1))],
      ["a worse violation arrived", (run) => send(run, violation(2, "critical"))],
      ["another violation arrived", (run) => send(run, violation(2))],
      ["it was decided and reopened", (run, task) => decide(task, "benign").then(() => reopen(task))],
    ])("a verdict on what was loaded is refused once %s", async (change, happen) => {
      const task = await openTask();
      await happen(task.run, task);
      const stale = await act(task, "verdict", { verdict: "benign", revision: task.revision });
      expectProblem(stale, 409, new RegExp(`changed since you loaded it: ${change}`));
      expect(await send(task.run)).toBe("quarantined");
      const [{ revision }] = await tasksOf(task.run);
      expect((await act(task, "verdict", { verdict: "benign", revision })).status).toBe(200);
    });

    test("repeats, ordinary events, claims and comments leave a verdict good", async () => {
      const task = await openTask();
      await send(task.run, violation(1), event(2), { ...at(3, "/data/1"), count: 500 });
      await act(task, "claim");
      await act(task, "comments", { note: "Looking" });
      expect((await act(task, "verdict", { verdict: "benign", revision: task.revision })).status).toBe(200);
    });

    test("a violation that arrives after the verdict is shown, and undoes nothing", async () => {
      const task = await openTask();
      await decide(task, "benign");
      expect(await send(task.run, at(2, "/late", "critical"))).toBe("active");
      expect(await pageText(`/${task.id}`)).toMatch(/arrived after the verdict.*also covers.*read \/late/s);
    });

    test("one of two racing claims wins, and a task can be handed on", async () => {
      const task = await openTask();
      const users = [await newUser(app, "reviewer"), await newUser(app, "admin")];
      const claims = await Promise.all(users.map(({ session }) => act(task, "claim", {}, session)));
      const [winner, loser] = claims[0].status === 200 ? users : users.toReversed();
      expectProblem(claims[users.indexOf(loser)], 409, /Test \w+ already has this task/);
      const mine = async ({ session }) =>
        (await app.api("/api/senate/reviews?assignee=me", session)).body.reviews.map(({ id }) => id);
      expect([await mine(winner), await mine(loser)]).toEqual([[task.id], []]);

      await act(task, "assign", { assignee_id: loser.id });
      expect([await mine(winner), await mine(loser)]).toEqual([[], [task.id]]);
      const reader = await newUser(app, "reader");
      expectProblem(await act(task, "assign", { assignee_id: reader.id }), 422, /not a reviewer/);
      expect((await act(task, "assign", { assignee_id: null })).body.assignee).toBeNull();
      await decide(task, "benign");
      expectProblem(await act(task, "claim"), 409, /already decided/);
    });

    test("the history keeps every step, and a verdict that was withdrawn", async () => {
      const task = await openTask();
      await act(task, "claim");
      expectProblem(await act(task, "comments", { note: " " }), 422, /note: must not be empty/);
      await act(task, "comments", { note: "Asked the owner" });
      await decide(task, "confirmed");
      await reopen(task);
      expect(await historyOf(task)).toMatchObject([
        { action: "review.opened", run_id: task.run.id },
        { action: "review.claimed", actor: "SANDBOX_AUDIT_ADMIN_TOKEN" },
        { action: "review.commented", note: "Asked the owner" },
        { action: "review.decided", verdict: "confirmed", note: "seen" },
        { action: "review.reopened" },
      ]);
    });

    // The embedded database takes one connection, and the console has it.
    if (database === "postgres") {
      test("not even a superuser can update or delete the history", async () => {
        const task = await openTask();
        for (const edit of ["update action_log set actor_name = 'other'", "delete from action_log"]) {
          await expect(query(app.databaseUrl!, edit)).rejects.toThrow("append-only");
        }
        expect(await historyOf(task)).toMatchObject([{ actor: "SANDBOX_AUDIT_ADMIN_TOKEN" }]);
      });
    }

    test("tasks with one cause are decided together, all or none", async () => {
      const inHome = (home, ...more) => openTask([at(1, `${home}/.aws/shared`), ...more], { home });
      const [a, b, c] = [await inHome("/home/a"), await inHome("/home/b"), await inHome("/home/c")];
      const mixed = await inHome("/home/d", at(2, "/etc/other"));
      expect([b.group, c.group, mixed.group]).toEqual([a.group, a.group, mixed.id]);
      expect(await pageText("")).toContain("3 tasks with this cause");

      await send({ ...rerun(c.run), home: "/home/c" }, at(1, "/home/c/.aws/shared"));
      expectProblem(await together([a, mixed]), 409, /same cause/);
      expectProblem(await together([a, b, c]), 409, /another run joined/);
      expectProblem(await together([a, a]), 422, /twice/);
      expectProblem(await together([a, { id: a.run.id }]), 404, /no review task/);
      expect([await send(a.run), await send(b.run)]).toEqual(["quarantined", "quarantined"]);

      const replies = await Promise.all([together([a, b]), together([b, a], "false_positive")]);
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
      expect([await send(a.run), await send(b.run)]).toEqual(["active", "active"]);
      expect(await pageText(`/${c.id}`)).toMatch(/(Benign|False positive) × 2/);
    });

    test("a reviewer quarantines an analysis by hand, and a violation can join that task", async () => {
      const run = newRun({ analysis_id: `team/${crypto.randomUUID()}` });
      expectProblem(await quarantine(run), 404, /No run/);
      await send(run, event(1));
      expectProblem(await quarantine(run, { reason: "" }), 422, /reason/);
      const replies = await Promise.all([quarantine(run), quarantine(run)]);
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
      expect(await send(run)).toBe("quarantined");
      expect(await tasksOf(run)).toMatchObject([{ cause: null, reason: "Odd bill", run_id: run.id }]);

      await send(run, violation(2));
      const [task] = await tasksOf(run);
      expect(task).toMatchObject({ cause: { seq: 2 }, revision: 2, group: task.id });
      await decide(task, "benign");
      expect(await send(run)).toBe("active");
    });

    test("a task's page counts what got out of every run, whatever a sender puts in the detail", async () => {
      const to = (seq, path_or_addr, raw_detail = {}, fields = {}) =>
        event(seq, { kind: "net_connect", path_or_addr, raw_detail, ...fields });
      const whole = { isolation: "bwrap", finished_at: "2027-01-05T10:00:02Z" };
      const task = await openTask([to(1, "127.0.0.1:80", {}, { rule: "own_listener" }), violation(2)], {
        ...whole,
        last_seq: 2,
      });
      expect(await pageText(`/${task.id}`)).toContain("Nothing got out.");

      await send(
        { ...rerun(task.run), ...whole, last_seq: 9 },
        to(1, "a.test:443", { bytes_sent: 1024, bytes_received: 10 }),
        to(2, "a.test:443"),
        to(3, "a.test:443", { op: "transfer", bytes_sent: 2048, bytes_received: 10 }, { kind: "other" }),
        to(4, "b.test:443", { bytes_sent: "many" }, { count: 3 }),
        to(5, "denied.test:443", {}, { allowed: false, blocked: true, severity: "medium" }),
        event(6, { allowed: false, path_or_addr: "/slipped" }),
        event(7, { kind: "degradation", raw_detail: { message: "No Landlock" } }),
        violation(8),
      );
      const [, answer] = /Did anything get out\?(.*)This covers 2 runs/s.exec(await pageText(`/${task.id}`))!;
      for (const fact of [
        "At least 3 KiB went out over the network.",
        "a.test:443 2 connections, 3 KiB sent, 20 B received",
        "b.test:443 3 connections, bytes not counted",
        "1 attempt against policy went ahead",
        "/slipped",
        "No Landlock.",
        "Some events have not arrived",
      ]) {
        expect(answer).toContain(fact);
      }
      expect(answer).not.toContain("denied.test");
    });

    test("a run's script and output are cut to size, written once, and in no list", async () => {
      const run = newRun();
      const captureOf = async () => (await app.api(`/api/senate/runs/${run.id}/capture`)).body;
      await send(run);
      expect(await captureOf()).toEqual({ entry_script: null, output_tail: null });
      const long = `start\0${"x".repeat(100_000)}end`;
      await send({ ...run, entry_script: { path: "/job.py", text: long, truncated: false } });
      await send({ ...run, entry_script: { path: "/other", text: "" }, output_tail: long }, violation(1));
      expect(await captureOf()).toEqual({
        entry_script: { path: "/job.py", text: `start␀${"x".repeat(65_530)}`, truncated: true },
        output_tail: `${"x".repeat(65_533)}end`,
      });
      for (const list of ["runs", "reviews"]) {
        const { body } = await app.api(`/api/senate/${list}?analysis_id=${run.analysis_id}`);
        expect(JSON.stringify(body)).not.toContain("xxxx");
      }
    });

    test.each(["team/a b", "100%41", "a//b?c#d\\", "😀"])(
      "the status of analysis %s can be asked",
      async (id) => {
        await send(newRun({ analysis_id: id }), violation(1));
        const { body } = await app.api(`/api/senate/analyses/${encodeURIComponent(id)}`);
        expect(body).toMatchObject({ id, status: "quarantined" });
      },
    );
  });
}
