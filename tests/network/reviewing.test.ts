import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { makeSandbox } from "../support/sandbox";
import { SERVER, useTestNames, webServer } from "../support/servers";

beforeAll(useTestNames);

let app: TestConsole;
let env;
beforeAll(async () => {
  app = await startTestConsole();
  env = { SANDBOX_AUDIT_URL: app.url, SANDBOX_AUDIT_TOKEN: await app.createToken("collector") };
});
afterAll(() => app?.stop());

const online = (analysis, ...flags) => ({ online: true, env, flags: ["--analysis-id", analysis, ...flags] });

async function taskPageText(analysis: string) {
  const [{ id }] = (await app.api(`/api/senate/reviews?analysis_id=${analysis}`)).body.reviews;
  const { body } = await app.api(`/senate/reviews/${id}`);
  return body.replace(/<script.*?<\/script>|<!--.*?-->/gs, "").replace(/<[^>]*>/g, "");
}

test("a manual quarantine stops the analysis's silent jobs, but not its dry run", async () => {
  const box = makeSandbox();
  // After its one `sleep` a job makes no event, so only a heartbeat can bring the news.
  const idle = "echo ready; exec sleep 100";
  const jobs = [box.start(idle, online("held")), box.start(idle, online("held"))];
  const waiting = "echo ready; until [ -e go ]; do sleep 0.2; done";
  const bystander = box.start(waiting, online("held", "--dry-run", "--timeout", "100s"));
  await vi.waitFor(async () => {
    expect([...jobs, bystander].map(({ output }) => output.stdout)).toEqual(Array(3).fill("ready\n"));
    const { body } = await app.api(
      "/api/senate/sandbox-audit/events?analysis_id=held&kind=process_exec&q=sleep&mode=enforce",
    );
    expect(new Set(body.events.map(({ run_id }) => run_id)).size).toBe(2);
  }, 60_000);

  const { body: task } = await app.api("/api/senate/analyses/held/quarantine", {
    body: { reason: "Odd bill" },
  });
  for (const job of jobs) {
    expect((await job.finished).result).toMatchObject({ outcome: "stopped", exit_code: 123 });
  }
  expect(await box.run("echo ran", online("held"))).toMatchObject({ status: 123, stdout: "" });
  box.write("go", "");
  expect((await bystander.finished).status).toBe(0);
  expect(await taskPageText("held")).toMatch(/Quarantined by hand: Odd bill.*2 more runs/s);

  await app.api(`/api/senate/reviews/${task.id}/verdict`, { body: { verdict: "benign" } });
  expect(await box.run("echo ran", online("held"))).toMatchObject({ status: 0, stdout: "ran\n" });
});

test("a task's page has the bytes that left before the violation, the script and the output", async () => {
  const box = makeSandbox();
  const web = await webServer();
  const policy = box.policy(`network:
  allowed_domains: [good.test]
  allowed_ports: [${web.port}]
  allowed_addresses: [${SERVER}]`);
  box.write("upload", "x".repeat(50 * 1024));
  box.write(
    "job.sh",
    `# The nightly upload
curl -sS --max-time 30 --data-binary @upload http://good.test:${web.port}/
echo " said the server"
cat ${box.key}`,
  );
  const run = await box.run(["sh", "job.sh"], online("leaky", "--capture-output", ...policy));
  expect(run.status).toBe(123);
  const text = await taskPageText("leaky");
  expect(text).toMatch(/50(\.\d)? KiB went out over the network/);
  expect(text).toContain(`good.test:${web.port} 1 connection`);
  expect(text).toContain("# The nightly upload");
  expect(text).toContain("hello said the server");
});
