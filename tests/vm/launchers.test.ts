import { describe, expect, test } from "vitest";
import { allocate, FORK_TWENTY } from "../support/greedy-jobs";
import { DECOY, describeEachSetup, makeGuestSandbox, python, quote, USERS } from "./guest";

const EXAMPLE = "python3 /opt/sandbox-audit/examples/isolated_run.py --analysis-id example";

describe.each(USERS)("a platform's launcher (%s)", (user) => {
  test("the example keeps its limits, the arguments and the exit status", async () => {
    const box = await makeGuestSandbox({ user });
    const script =
      'cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup); cat cpu.max pids.max; echo "$1"; exit 123';
    const job = quote("sh", "-c", script, "sh", "${HOME} $$");
    const run = await box.shell(`${EXAMPLE} --cpu 150% --max-tasks 99 -- ${job}`);
    expect(run, run.stderr).toMatchObject({ status: 123, stdout: "150000 100000\n99\n${HOME} $$\n" });
    expect(run.stderr).toContain("isolated_run: completed, exit 123");
  });

  test("the example's memory limit kills the job", async () => {
    const box = await makeGuestSandbox({ user });
    const run = await box.shell(`${EXAMPLE} --memory 300M -- ${quote(...python(allocate(500)))}`);
    expect(run, run.stderr).toMatchObject({ status: 137, stdout: "" });
  });

  test("the example reads from the result that the policy stopped the job", async () => {
    const box = await makeGuestSandbox({ user });
    const run = await box.shell(`${EXAMPLE} -- cat ${box.key}`);
    expect(run, run.stderr).toMatchObject({ status: 123, stdout: "" });
    expect(run.stderr).toContain("isolated_run: stopped, exit 123");
  });

  test("a service around the collector keeps its limits and exit status", async () => {
    const box = await makeGuestSandbox({ user });
    const service = `systemd-run ${box.manager} --wait --pipe --quiet --collect --same-dir -E HOME -p TasksMax=28`;
    const run = await box.run(python(`${FORK_TWENTY}\nraise SystemExit(9)`), [], service);
    expect(run.status, run.stderr).toBe(9);
    expect(run.stdout).toMatch(/^\d+ EAGAIN\n$/);
  });

  test("watch --unit kills a unit that holds the key open", async () => {
    const box = await makeGuestSandbox({ user });
    const unit = `holder-${user}.service`;
    const holder = quote("sh", "-c", `exec sleep 60 3<${box.key}`);
    await box.shell(`systemd-run ${box.manager} --collect -E HOME --unit ${unit} ${holder}`);
    const state = async () => (await box.shell(`systemctl ${box.manager} is-active ${unit}`)).stdout;
    expect(await state()).toBe("active\n");

    const watch = await box.shell(
      `sandbox-audit watch --unit ${unit} ${user === "root" ? "" : "--user"} --offline --audit-log ${box.auditLog}`,
    );
    expect(watch.status, watch.stderr).toBe(123);
    expect(await box.readEvents()).toContainEqual(
      expect.objectContaining({ kind: "fs_read", path_or_addr: box.key, allowed: false }),
    );
    await expect.poll(state, { timeout: 30_000 }).toBe("inactive\n");
    expect(await box.read(box.key)).toBe(DECOY);
  });
});

describeEachSetup("nesting with systemd-run", (setup) => {
  test("systemd-run as the job starts nothing, and the fix is printed", async () => {
    const box = await makeGuestSandbox(setup);
    const marker = `${box.root}/ran-unseen`;
    const run = await box.run(
      ["systemd-run", box.manager, "--wait", "touch", marker],
      ["--env", "XDG_RUNTIME_DIR"],
    );
    expect(run.status).not.toBe(0);
    expect(run.stderr).toContain("systemd-run ... sandbox-audit run -- COMMAND");
    expect((await box.shell(`test -e ${marker}`)).status).toBe(1);
  });
});
