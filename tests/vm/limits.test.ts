import { describe, expect, onTestFinished, test } from "vitest";
import { allocate, FORK_TWENTY, SPIN } from "../support/greedy-jobs";
import { describeEachSetup, inGuest, makeGuestSandbox, python, quote } from "./guest";

describeEachSetup("limits on systemd", (setup) => {
  test("the kernel kills a job that is over its memory, and no unit is left", async () => {
    const box = await makeGuestSandbox(setup);
    const run = await box.run(python(allocate(200)), ["--memory", "32M"]);
    expect(run, run.stderr).toMatchObject({
      status: 137,
      stdout: "",
      limitsReached: ["memory"],
      limitGaps: [],
    });
    expect(run.result.isolation).toBe(setup.level);
    const units = () => box.shell(`systemctl ${box.manager} list-units --no-legend '*sandbox*'`);
    await expect.poll(units, { timeout: 30_000 }).toEqual({ status: 0, stdout: "", stderr: "" });
  });

  test("CPU is throttled, and tasks are counted exactly", async () => {
    const box = await makeGuestSandbox(setup);
    const run = await box.run(python(FORK_TWENTY + SPIN), ["--cpu", "40%", "--max-tasks", "4"]);
    const [forks, share] = run.stdout.split("\n");
    expect(forks, run.stderr).toBe("3 EAGAIN");
    expect(Number(share)).toBeLessThan(0.5);
    expect(run.limitsReached.toSorted()).toEqual(["cpu", "tasks"]);
    expect(run.limitGaps).toEqual([]);
  });
});

describe("limits on systemd", () => {
  test("a job within its limits keeps its arguments, streams and status", async () => {
    const box = await makeGuestSandbox({ user: "ordinary", level: "bwrap" });
    const words = "$HOME ${HOME} $$ %h";
    const script = 'read -r line; echo "$line $1 [$XDG_RUNTIME_DIR$INVOCATION_ID]"; exit 7';
    const flags = ["--memory", "32M", "--cpu", "200%", "--max-tasks", "1"];
    const run = await box.run(["sh", "-c", script, "sh", words], flags, "echo input |");
    expect(run, run.stderr).toMatchObject({
      status: 7,
      stdout: `input ${words} []\n`,
      limitsReached: [],
      limitGaps: [],
    });
    expect(run.stderr).toMatch(/^(sandbox-audit: .*\n)+$/);
  });

  test("a child that runs out of memory stops the whole job", async () => {
    const box = await makeGuestSandbox({ user: "root" });
    const run = await box.run(`${quote(...python(allocate(200)))}; sleep 60; echo survived`, [
      "--memory",
      "48M",
    ]);
    expect(run, run.stderr).toMatchObject({ status: 137, stdout: "", limitsReached: ["memory"] });
  });

  test("a job that kills itself has reached no limit", async () => {
    const box = await makeGuestSandbox({ user: "root" });
    const run = await box.run("sleep 1; kill -KILL $$", ["--memory", "48M", "--cpu", "50%"]);
    expect(run, run.stderr).toMatchObject({ status: 137, limitsReached: [] });
  });

  test("a scope does not free the job from the unit that the collector is in", async () => {
    const box = await makeGuestSandbox({ user: "root" });
    const unit = "systemd-run --scope --quiet --collect -p MemoryMax=200M";
    const run = await box.run(python(allocate(300)), ["--max-tasks", "10"], unit);
    expect(run, run.stderr).toMatchObject({ status: 137, stdout: "", limitsReached: ["memory"] });
  });

  test("a controller that the user's manager lacks is found before the job starts", async () => {
    const folder = "/run/systemd/system/user@.service.d";
    const restart = "systemctl daemon-reload && systemctl restart user@$(id -u ordinary)";
    onTestFinished(async () => void (await inGuest("root", `rm -r ${folder} && ${restart}`)));
    const settings = "[Service]\\nDelegate=\\nDelegate=memory pids\\nDisableControllers=cpu\\n";
    await inGuest("root", `mkdir -p ${folder} && printf '${settings}' >${folder}/no-cpu.conf && ${restart}`);

    const box = await makeGuestSandbox({ user: "ordinary" });
    const run = await box.run("echo ran", ["--memory", "64M", "--cpu", "50%", "--fail-closed"]);
    expect(run, run.stderr).toMatchObject({ status: 125, stdout: "", limitGaps: ["cpu_limit"] });
    expect((await box.shell("sandbox-audit doctor")).stdout).toMatch(/controllers: cpu\n.*Delegate=/);
  });
});
