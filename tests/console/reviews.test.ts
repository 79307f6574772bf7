import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { reviewPageSchema } from "@/lib/reviews/list";
import { startTestConsole, type TestConsole } from "../support/console";
import { DATABASES, event, EVENTS, expectProblem, newRun, violation } from "../support/console-data";

for (const { database, title, skip } of DATABASES) {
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
