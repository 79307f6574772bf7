import { expect, test } from "vitest";
import { allocate, FORK_TWENTY, START_TWENTY_THREADS } from "../support/greedy-jobs";
import { describeEachSetup, makeSandbox } from "../support/sandbox";

const limitsReached = (events: any[]) =>
  events.filter(({ kind }) => kind === "resource_limit").map((event) => event.path_or_addr);

const SHARE_WITH_WORKERS = `
import os, time
shared = b"x" * (60 << 20)
for _ in range(5):
    if os.fork() == 0:
        time.sleep(1)
        os._exit(0)
for _ in range(5):
    os.wait()
print("survived")`;

const FOUR_SMALL_WORKERS = `
import os, time
os.fork()
os.fork()
held = b"x" * (50 << 20)
time.sleep(20)
print("survived")`;

// These hold with or without systemd. tests/vm has what only a cgroup can do.
describeEachSetup("limits", (setup) => {
  test.each([
    ["one process", allocate(300, 20)],
    ["several processes together", FOUR_SMALL_WORKERS],
  ])("a job is stopped for the memory of %s", async (_, code) => {
    const run = await makeSandbox(setup).python(code, { flags: ["--memory", "128M"] });
    expect(run).toMatchObject({ status: 137, stdout: "" });
    expect(limitsReached(run.events)).toEqual(["memory"]);
  });

  test("memory that workers share counts once", async () => {
    const run = await makeSandbox(setup).python(SHARE_WITH_WORKERS, { flags: ["--memory", "128M"] });
    expect(run).toMatchObject({ status: 0, stdout: "survived\n" });
    expect(limitsReached(run.events)).toEqual([]);
  });

  test.each([
    ["processes", FORK_TWENTY, "4 EAGAIN\n"],
    ["threads", START_TWENTY_THREADS, "4\n"],
  ])("--max-tasks counts %s exactly", async (_, code, stdout) => {
    const run = await makeSandbox(setup).python(code, { flags: ["--max-tasks", "5"] });
    expect(run).toMatchObject({ status: 0, stdout });
    expect(limitsReached(run.events)).toEqual(["tasks"]);
  });

  test("the smallest limits still let a job start", async () => {
    const flags = ["--memory", "32M", "--max-tasks", "1"];
    const run = await makeSandbox(setup).run(["sleep", "0.3"], { flags });
    expect(run.status).toBe(0);
    expect(limitsReached(run.events)).toEqual([]);
  });
});

test("with no manager to ask, each limit has its degradation, and --fail-closed refuses", async () => {
  const box = makeSandbox({ user: "ordinary" });
  const flags = ["--memory", "1G", "--cpu", "50%", "--max-tasks", "9"];
  const env = { XDG_RUNTIME_DIR: box.outside };
  const run = await box.run("echo ran", { flags, env });
  expect(run).toMatchObject({ status: 0, stdout: "ran\n" });
  expect(run.result.degradations.map(({ id }: any) => id)).toEqual(
    expect.arrayContaining(["memory_limit", "cpu_limit", "task_limit"]),
  );
  const refused = await box.run("echo ran", { flags: [...flags, "--fail-closed"], env });
  expect(refused).toMatchObject({ status: 125, stdout: "" });
  expect(refused.stderr).toContain("--cpu is not enforced");
});

test("a bad limit is named, and the job never starts", async () => {
  const run = await makeSandbox().run("echo ran", { flags: ["--memory", "lots"] });
  expect(run).toMatchObject({ status: 125, stdout: "", result: { outcome: "refused" } });
  expect(run.stderr).toContain('--memory takes a size such as 512M or 2G, not "lots".');
});
