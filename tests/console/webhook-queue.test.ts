/** The queue and its sender, driven step by step with no console around them. */
import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { log } from "@/lib/console/base/log";
import { rootCause } from "@/db/failures";
import { quarantineAnalysis } from "@/lib/console/runs/analyses/quarantine";
import { approveException, declineException } from "@/lib/console/reviews/exceptions/decide";
import { proposeException } from "@/lib/console/reviews/exceptions/propose";
import { ingestBatch } from "@/lib/console/ingest/ingest";
import { decideReview } from "@/lib/console/reviews/decide";
import { decideTogether } from "@/lib/console/reviews/decide-together";
import { listReviews } from "@/lib/console/reviews/list";
import { reopenReview } from "@/lib/console/reviews/reopen";
import { markIncompleteRuns } from "@/lib/console/runs/completeness";
import { changeWebhook } from "@/lib/console/webhooks/change";
import { createWebhook } from "@/lib/console/webhooks/create";
import { getWebhook } from "@/lib/console/webhooks/get";
import { listDeliveries } from "@/lib/console/webhooks/list-deliveries";
import { pruneDeliveries } from "@/lib/console/webhooks/prune";
import { redeliver, redeliverMissed } from "@/lib/console/webhooks/redeliver";
import { removeWebhook } from "@/lib/console/webhooks/remove";
import { replaceSecret } from "@/lib/console/webhooks/replace-secret";
import { sendTest } from "@/lib/console/webhooks/send-test";
import { webhookSender } from "@/lib/console/webhooks/sender";
import { webhookConnector } from "@/server/webhook-connection";
import { event, newRun, USUAL_DATABASES, violation } from "../support/console-data";
import { openTestDatabase } from "../support/database";
import { SECRET_PATH, startReceiver } from "../support/webhook-receiver";

log.level = "silent";

const ORIGIN = "https://audit.test";
const outlet = { origin: ORIGIN, connect: webhookConnector({}) };
const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });

for (const { database, title, skip } of USUAL_DATABASES) {
  describe.skipIf(skip)(`webhooks on ${title}`, () => {
    let ctx, pool, close;
    beforeAll(async () => void ({ ctx, pool, close } = await openTestDatabase(database)));
    afterEach(() => pool.query("delete from webhook"));
    afterAll(() => close());

    const job = (signal = new AbortController().signal) => ({ db: ctx.db, signal, workingForMs: Infinity });
    async function add(settings = {}) {
      const receiver = await startReceiver();
      onTestFinished(receiver.stop);
      const asked = { name: "Test", url: receiver.url, allow_internal: true, ...settings };
      const { id, secret } = await createWebhook(ctx, asked);
      const log = async (query = {}) => (await listDeliveries(ctx, id, query, ORIGIN)).deliveries;
      return { id, secret, receiver, log };
    }
    /** Sends all that is due. */
    async function send() {
      const sender = webhookSender(() => outlet, 60_000);
      await sender.run(job());
      await sender.finish();
    }
    const skipWaits = () =>
      pool.query("update webhook_delivery set due_at = now(); update webhook set held_until = null");
    async function violate(fields = {}, cause = {}) {
      const run = newRun(fields);
      await ingestBatch(ctx, { run, events: [{ ...violation(1), ...cause }] });
      const [review] = (await listReviews(ctx, { analysis_id: run.analysis_id })).reviews;
      return { run, review };
    }

    test("each event arrives once, in order, and the standardwebhooks package verifies it", async () => {
      const { receiver, secret, log } = await add();
      const verdicts = await add({ events: ["review.decided"], format: "slack" });
      const disabled = await add({ enabled: false });
      const policy = { name: "default", source: "preset", hash: "h", yaml: "version: 1\n" };
      const { run, review } = await violate(
        { home: "/home/u", scratch: "/work", policy, labels: { owner: "Zoë" } },
        {
          path_or_addr: "/home/u/.ssh/key",
          rule: "fs_reads.blocked_prefixes",
          raw_detail: { program: "/bin/cat" },
        },
      );
      await ingestBatch(ctx, { run, events: [violation(1), violation(2)] });
      await decideReview(ctx, review.id, { verdict: "confirmed" });
      await reopenReview(ctx, review.id);
      await decideTogether(ctx, { verdict: "benign", note: "Expected", tasks: [{ id: review.id }] });
      const proposal = { review_id: review.id, kind: "read", target: "~/.ssh/key", reason: "Deploys" };
      await declineException(ctx, (await proposeException(ctx, proposal)).id, { note: "No" });
      const exception = await approveException(ctx, (await proposeException(ctx, proposal)).id, {});
      await quarantineAnalysis(ctx, run.analysis_id, { reason: "A tip" });
      const ended = { ...run, finished_at: "2027-01-05T10:01:00.000Z", last_seq: 5 };
      for (const events of [[], [event(3)]]) await ingestBatch(ctx, { run: ended, events });
      await send();

      const messages: any[] = receiver.requests.map(({ body, headers }) =>
        new Webhook(secret).verify(body, headers),
      );
      const name = run.analysis_id;
      const tried = "`cat` tried to read `~/.ssh/key`. Blocked.";
      expect(messages.map(({ type, data }) => [type, data.trigger, data.summary])).toEqual([
        ["analysis.quarantined", "violation", `${name} was quarantined: ${tried}`],
        [
          "review.decided",
          undefined,
          `Sandbox Audit decided the task of ${name}: confirmed. The analysis is rejected.`,
        ],
        ["analysis.quarantined", "reopened", `Sandbox Audit reopened the task of ${name}: ${tried}`],
        [
          "review.decided",
          undefined,
          `Sandbox Audit decided the task of ${name}: benign. The analysis is active.`,
        ],
        [
          "exception.approved",
          undefined,
          expect.stringContaining("under default may read `~/.ssh/key`, until"),
        ],
        ["analysis.quarantined", "manual", `Sandbox Audit quarantined ${name}: A tip`],
        ["run.incomplete", undefined, `A run of ${name} is incomplete: 3 of its events have not arrived.`],
      ]);
      expect(messages[0].data).toMatchObject({
        url: `${ORIGIN}/senate/reviews/${review.id}`,
        analysis: { id: name, status: "quarantined" },
        review: { id: review.id, severity: "high", cause: { path_or_addr: "/home/u/.ssh/key" } },
        run: { id: run.id, command: "python job.py", labels: { owner: "Zoë" } },
      });
      expect(messages[4].data.url).toBe(`${ORIGIN}/senate/exceptions/${exception.id}`);
      expect(messages[6].data).toMatchObject({ reason: "gap", missing_events: 3, run: { id: run.id } });
      expect((await log({ status: "delivered" })).map(({ id }) => id).reverse()).toEqual(receiver.ids());
      const { body, headers } = receiver.requests[0];
      expect(() => new Webhook(verdicts.secret).verify(body, headers)).toThrow(/No matching signature/);

      expect(verdicts.receiver.requests.map(({ json }) => json.text.split(".")[0])).toEqual([
        "Verdict given (confirmed)",
        "Verdict given (benign)",
      ]);
      expect(await disabled.log()).toEqual([]);
    });

    test("a silent run is announced once, however many replicas find it", async () => {
      const { log } = await add();
      const run = newRun();
      await ingestBatch(ctx, { run, events: [event(1)] });
      await pool.query("update run set updated_at = now() - interval '2 minutes' where id = $1", [run.id]);
      await Promise.all([1, 2, 3].map(() => markIncompleteRuns(job())));
      expect((await log()).map(({ summary }) => summary)).toEqual([
        `A run of ${run.analysis_id} is incomplete: its collector has stopped reporting.`,
      ]);
    });

    test("an event that is rolled back sends nothing", async () => {
      const { receiver, log } = await add();
      // It fires at the commit, and only if a delivery was queued in that transaction.
      await pool.query(`
        create function refuse() returns trigger language plpgsql as $$ begin raise 'no commit'; end $$;
        create constraint trigger refuse after insert on webhook_delivery initially deferred
          for each row execute function refuse()`);
      const run = newRun();
      const failure = await ingestBatch(ctx, { run, events: [violation(1)] }).catch(rootCause);
      await pool.query("drop function refuse cascade");
      expect(failure).toMatchObject({ message: "no commit" });
      expect((await listReviews(ctx, { analysis_id: run.analysis_id })).reviews).toEqual([]);
      await send();
      expect([await log(), receiver.requests]).toEqual([[], []]);
    });

    test("a batch with no violation, and a dry run, never read the webhooks", async () => {
      await pool.query("alter table webhook rename to hidden");
      try {
        const whole = newRun({ finished_at: "2027-01-05T10:01:00.000Z", last_seq: 1 });
        expect(await ingestBatch(ctx, { run: whole, events: [event(1)] })).toMatchObject({ accepted: 1 });
        await violate({ mode: "dry-run" });
        await expect(violate()).rejects.toThrow(/webhook/);
      } finally {
        await pool.query("alter table hidden rename to webhook");
      }
    });

    test("a job cannot make a payload large", async () => {
      const { log } = await add();
      const long = "😀".repeat(15_000);
      const labels = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [n, long]));
      await violate({ command: [long, long], labels }, { path_or_addr: long, raw_detail: { long } });
      const [{ body, summary }] = await log();
      expect(Buffer.byteLength(body)).toBeLessThan(20_000);
      expect(summary).toMatch(/😀…`\. Blocked\.$/);
    });

    test("retries keep the id, end after twelve attempts, and begin again at a redelivery", async () => {
      const { id, receiver, log } = await add();
      receiver.answer = (response) => response.writeHead(500).end(`Cannot POST ${SECRET_PATH}\0`);
      await violate();
      await send();
      await send();
      expect(await log()).toMatchObject([
        { status: "pending", attempts: [{ result: "rejected", status: 500, reply: "Cannot POST …␀" }] },
      ]);
      for (let round = 0; round < 13; round++) await skipWaits().then(send);
      const [failed] = await log();
      expect(failed).toMatchObject({ status: "failed", next_attempt_at: null });
      expect(receiver.ids()).toEqual(Array(12).fill(failed.id));

      await sendTest(ctx, id, outlet);
      receiver.answer = (response) => response.writeHead(204).end();
      expect(await redeliverMissed(ctx, id, { since: "2100-01-01T00:00:00Z" })).toEqual({ queued: 0 });
      expect(await redeliverMissed(ctx, id, {})).toEqual({ queued: 1 });
      await send();
      await redeliver(ctx, id, failed.id);
      await send();
      expect(receiver.ids().slice(13)).toEqual([failed.id, failed.id]);
      expect(receiver.requests.at(-1).body).toBe(receiver.requests[0].body);
      expect(await log({ status: "delivered" })).toMatchObject([{ id: failed.id }]);
      await expect(redeliver(ctx, (await add()).id, failed.id)).rejects.toThrow(/no such delivery/);
    });

    test("Retry-After pauses the whole webhook, and a new URL ends the pause", async () => {
      const { id, receiver, log } = await add();
      receiver.answer = (response) => response.writeHead(429, { "retry-after": "600" }).end();
      await violate();
      await violate();
      await send();
      expect(receiver.requests).toHaveLength(1);
      const { paused_until } = await getWebhook(ctx, id);
      expect(Date.parse(paused_until) - Date.now()).toBeGreaterThan(500_000);
      expect((await log()).map((one) => one.next_attempt_at)).toEqual([paused_until, paused_until]);

      const moved = await startReceiver();
      onTestFinished(moved.stop);
      await changeWebhook(ctx, id, { url: moved.url.replace("//", "//ada:p%40ss@") });
      await send();
      expect(moved.ids()).toEqual((await log()).map((one) => one.id).reverse());
      expect(moved.requests[0].headers.authorization).toBe(`Basic ${btoa("ada:p@ss")}`);
    });

    test("410 disables the webhook, and enabling it sends what waited", async () => {
      const { id, receiver, log } = await add();
      receiver.answer = (response) => response.writeHead(410).end();
      await violate();
      await send();
      await violate();
      await skipWaits().then(send);
      expect(await getWebhook(ctx, id)).toMatchObject({ enabled: false, pending_deliveries: 1 });
      expect(receiver.requests).toHaveLength(1);
      receiver.answer = (response) => response.end();
      await changeWebhook(ctx, id, { enabled: true });
      await send();
      expect(await log()).toMatchObject([{ status: "delivered" }]);
    });

    test("a redirect is not followed, and an internal address is not dialled", async () => {
      const { id, receiver, log } = await add();
      const other = await add({ enabled: false });
      for (const status of [301, 302, 307, 308]) {
        receiver.answer = (response) => response.writeHead(status, { location: other.receiver.url }).end();
        expect((await sendTest(ctx, id, outlet)).attempts).toMatchObject([
          { result: "rejected", status, error: expect.stringContaining("Redirects are not followed") },
        ]);
      }
      expect(other.receiver.requests).toEqual([]);

      await changeWebhook(ctx, id, { allow_internal: false });
      await violate();
      await send();
      expect(await log({ status: "pending" })).toMatchObject([{ attempts: [{ result: "refused" }] }]);
      expect(receiver.requests).toHaveLength(4);
      await expect(createWebhook(ctx, { name: "x", url: receiver.url })).rejects.toThrow(/internal address/);
    });

    test("a receiver that hangs, floods or speaks nonsense ends its attempt", async () => {
      const { id, receiver } = await add();
      const attemptAt = async (answer, timeoutMs?) => {
        receiver.answer = answer;
        return (await sendTest(ctx, id, { ...outlet, timeoutMs })).attempts[0];
      };
      expect(await attemptAt(() => {}, 100)).toMatchObject({ result: "timeout", status: null });
      const flood = await attemptAt((response) => response.write("x".repeat(2 ** 20)));
      expect(flood).toMatchObject({ result: "delivered", reply: `${"x".repeat(499)}…` });
      const upgrade = "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n";
      for (const bytes of ["", "SSH-2.0\r\n", upgrade]) {
        expect(await attemptAt((response) => response.socket.end(bytes))).toMatchObject({
          result: "unreachable",
        });
      }
    });

    test("a slow receiver holds no connection and delays no other, and a stop gives its delivery back", async () => {
      const [slow, quick] = [await add(), await add()];
      slow.receiver.answer = () => {};
      const [sender, stopping] = [webhookSender(() => outlet, 0), new AbortController()];
      for (const count of [1, 2]) {
        await violate();
        await until(async () => {
          await sender.run(job(stopping.signal));
          return (await quick.log({ status: "delivered" })).length === count && slow.receiver.requests[0];
        });
      }
      await until(() => pool.idleCount === pool.totalCount);
      stopping.abort();
      await sender.finish();
      expect((await slow.log()).flatMap(({ attempts }) => attempts)).toEqual([]);

      slow.receiver.answer = (response) => response.end();
      await send();
      const [second, first] = (await slow.log({ status: "delivered" })).map(({ id }) => id);
      expect(slow.receiver.ids()).toEqual([first, first, second]);
    });

    test("replicas send each delivery once, and one at a time", async () => {
      const { receiver, log } = await add();
      let [open, most] = [0, 0];
      receiver.answer = (response) => {
        most = Math.max(most, ++open);
        setTimeout(() => (open--, response.end()), 2);
      };
      await Promise.all(Array.from({ length: 20 }, () => violate()));
      await until(async () => {
        await Promise.all([send(), send(), send(), send()]);
        return (await log({ status: "pending" })).length === 0;
      });
      expect(receiver.ids().sort()).toEqual((await log()).map(({ id }) => id).sort());
      expect([receiver.requests.length, most]).toEqual([20, 1]);
    });

    test("removing webhooks fails no quarantine that races with it", async () => {
      const ids = await Promise.all(Array.from({ length: 8 }, async () => (await add()).id));
      const results = await Promise.all(ids.flatMap((id) => [violate(), removeWebhook(ctx, id)]));
      expect(results.filter(({ review }) => review?.status === "open")).toHaveLength(8);
      expect((await pool.query("select from webhook_delivery")).rowCount).toBe(0);
    });

    test("a replica that is switched off queues, and sends nothing", async () => {
      const { id, receiver, log } = await add();
      await violate();
      const sender = webhookSender(() => undefined);
      await sender.run(job());
      await sender.finish();
      await expect(sendTest(ctx, id, undefined)).rejects.toThrow(/WEBHOOKS is off/);
      expect([receiver.requests, await log()]).toMatchObject([[], [{ status: "pending", attempts: [] }]]);
    });

    test("a replaced secret signs only for its overlap", async () => {
      const { id, secret: first, receiver } = await add();
      const accepted = async (...secrets) => {
        await sendTest(ctx, id, outlet);
        const { body, headers } = receiver.requests.at(-1);
        const verdicts = await Promise.allSettled(
          secrets.map(async (one) => new Webhook(one).verify(body, headers)),
        );
        return verdicts.map(({ status }) => status === "fulfilled");
      };
      const { secret: second } = await replaceSecret(ctx, id, {});
      expect(await accepted(first, second)).toEqual([true, true]);
      await pool.query("update webhook set old_secret_expires_at = now() - interval '1 second'");
      expect(await accepted(first, second)).toEqual([false, true]);
      const { secret: third } = await replaceSecret(ctx, id, { overlap_hours: 0 });
      expect(await accepted(second, third)).toEqual([false, true]);
    });

    test("the log is bounded by count and by age, and pages without a gap", async () => {
      const { id } = await add({ enabled: false });
      const fill = (count, status, age, overdue = "0") =>
        pool.query(
          `insert into webhook_delivery (webhook_id, message, status, created_at, due_at)
           select $1, '{"data": {}}', $2, now() - $3::interval, now() - $4::interval from generate_series(1, $5)`,
          [id, status, age, overdue, count],
        );
      await fill(2, "failed", "29 days");
      await fill(3, "failed", "31 days");
      await fill(4, "pending", "31 days");
      await fill(5, "pending", "31 days", "31 days");
      await fill(1200, "delivered", "2 days");
      await fill(1000, "delivered", "1 day");
      await Promise.all([pruneDeliveries(job()), pruneDeliveries(job())]);
      const { rows } = await pool.query(
        "select status, extract(day from now() + '1 hour' - created_at)::int as days, count(*)::int from webhook_delivery group by 1, 2 order by 1",
      );
      expect(rows.map(Object.values)).toEqual([
        ["delivered", 1, 1000],
        ["failed", 29, 2],
        ["pending", 31, 4],
      ]);
      const first = await listDeliveries(ctx, id, { limit: 1000 }, ORIGIN);
      const rest = await listDeliveries(ctx, id, { cursor: first.next_cursor }, ORIGIN);
      expect([rest.deliveries.length, rest.next_cursor]).toEqual([6, null]);
    });
  });
}
