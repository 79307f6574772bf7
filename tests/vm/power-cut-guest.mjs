// Runs in the guest until its power is cut: reports what the database holds, then sends events and verdicts.
// Each line that starts with @ is for the host, and an acknowledgement is printed only after its reply.
import { spawn } from "node:child_process";
import console from "node:console";
import { randomUUID } from "node:crypto";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

const TOKEN = "power-cut-test-token-0123456789abcdef0123456789";
const EVENTS_A_BATCH = 40;
const say = (fact) => console.log(`@${JSON.stringify(fact)}`);

async function api(path, body) {
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  const reply = await globalThis.fetch(`http://127.0.0.1:3000/api/senate/${path}`, request);
  if (!reply.ok) throw new Error(`${path} answered ${reply.status}`);
  return reply.json();
}

async function all(path, field) {
  const items = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await api(`${path}?limit=1000${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
    items.push(...page[field]);
    cursor = page.next_cursor;
  }
  return items;
}

async function keepSending() {
  for (;;) {
    const id = randomUUID();
    const run = {
      id,
      analysis_id: id,
      command: ["a"],
      host: "guest.test",
      mode: "enforce",
      started_at: new Date(),
    };
    const event = (seq, severity = "info") => {
      const allowed = severity === "info";
      return {
        seq,
        ts: new Date(),
        kind: "fs_read",
        path_or_addr: `/data/${seq}`,
        severity,
        allowed,
        blocked: !allowed,
      };
    };
    await api("sandbox-audit/events", {
      run,
      events: Array.from({ length: EVENTS_A_BATCH }, (_, at) => event(at + 1)),
    });
    say({ run: id, events: EVENTS_A_BATCH });
    await api("sandbox-audit/events", { run, events: [event(EVENTS_A_BATCH + 1, "critical")] });
    say({ run: id, events: EVENTS_A_BATCH + 1 });
    const { reviews } = await api(`reviews?analysis_id=${id}`);
    await api(`reviews/${reviews[0].id}/verdict`, { verdict: "confirmed", note: "Test." });
    say({ verdict: reviews[0].id });
  }
}

const env = {
  ...process.env,
  SANDBOX_AUDIT_HOME: "/mnt",
  SANDBOX_AUDIT_ADMIN_TOKEN: TOKEN,
  SANDBOX_AUDIT_LOG_LEVEL: "warn",
};
const server = spawn(process.execPath, ["/opt/sandbox-audit/dist/cli.js", "serve"], {
  env,
  stdio: "inherit",
});
server.on("exit", (status) => say({ failure: `serve exited with ${status}` }));
try {
  while (!(await api("holds").catch(() => undefined))) await sleep(1000);
  const runs = await all("runs", "runs");
  const { total } = await api("sandbox-audit/summary");
  const decided = (await all("reviews", "reviews")).filter(({ verdict }) => verdict).map(({ id }) => id);
  const counts = Object.fromEntries(runs.map(({ id, event_count }) => [id, event_count]));
  // Counted from the events themselves, for the runs that the last cut came closest to.
  for (const { id } of runs.slice(0, 6))
    counts[id] = (await api(`sandbox-audit/events?run_id=${id}`)).events.length;
  say({ stored: { counts, total, decided } });
  await Promise.all([keepSending(), keepSending(), keepSending()]);
} catch (error) {
  say({ failure: String(error) });
}
