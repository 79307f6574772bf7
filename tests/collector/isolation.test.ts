import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DECOY, describeEachSetup, makeSandbox } from "../support/sandbox";

describeEachSetup(
  "choosing a level",
  ({ user }) => {
    const without = (box, ...refused) => [box.compile("refuse-calls"), ...refused, "--"];

    test("auto takes bwrap, where the job has its own processes and /dev/shm", async () => {
      const run = await makeSandbox({ user }).run("echo $$; ls /dev/shm; ls /proc | grep -c '^[0-9]'");
      expect(run.stdout).toMatch(/^2\n[3-4]\n$/);
      expect(run.result).toMatchObject({ isolation: "bwrap", degradations: [] });
      expect(run.events[0]).toMatchObject({ path_or_addr: "isolation", raw_detail: { level: "bwrap" } });
    });

    test.for([
      ["unknown", []],
      ["process_vm", []],
      ["listener", [{ id: "write_race" }]],
    ] as const)(
      "a job writes its files under an outer filter that refuses %s calls",
      async ([calls, degradations]) => {
        const box = makeSandbox({ user });
        const run = await box.run("echo kept >made; cat made", { under: without(box, calls) });
        expect(run).toMatchObject({ status: 0, stdout: "kept\n", result: { degradations } });
      },
    );

    test("with no listener a debugger is told why it fails, and nothing is quarantined", async () => {
      const box = makeSandbox({ user });
      const run = await box.run("strace true", { under: without(box, "listener") });
      expect(run.result.outcome).toBe("completed");
      expect(run.stderr).toContain("debuggers and LeakSanitizer do not work");
    });

    test("with namespaces forbidden auto takes landlock and says why, and bwrap by name is refused", async () => {
      const box = makeSandbox({ user });
      const under = without(box, "namespaces", "pidfd_getfd", "process_vm");
      const run = await box.run(["cat", box.key], { under });
      expect(run).toMatchObject({
        status: 123,
        stdout: "",
        result: { isolation: "landlock", degradations: [{ id: "network_race" }, { id: "write_race" }] },
      });
      expect(run.result.isolation_reason).toMatch(/bwrap does not work here: .*namespace/);
      expect(await box.run("echo ran", { under, flags: ["--isolation", "bwrap"] })).toMatchObject({
        status: 125,
        stdout: "",
      });
    });

    test("without Landlock bwrap still contains the job, and with neither the run is refused", async () => {
      const box = makeSandbox({ user });
      const run = await box.run(["cat", box.key], { under: without(box, "landlock") });
      expect(run).toMatchObject({
        status: 123,
        result: { isolation: "bwrap", degradations: [{ id: "no_landlock" }] },
      });
      const refused = await box.run("echo ran", { under: without(box, "landlock", "namespaces") });
      expect(refused).toMatchObject({
        status: 125,
        stdout: "",
        stderr: expect.stringContaining("Nothing can be enforced"),
      });
    });

    test.for(["landlock", "bwrap"])(
      "where ptrace is refused, %s still blocks and says what is unseen",
      async (level) => {
        const box = makeSandbox({ user, level });
        const script = `cat ${box.key}; touch ${box.outside}/x made; python3 -c 'import socket; socket.socket()' || exit 4`;
        const run = await box.run(script, { under: without(box, "ptrace") });
        expect(run).toMatchObject({ status: 4, stdout: "", result: { degradations: [{ id: "no_gate" }] } });
        expect([join(box.outside, "x"), join(box.scratch, "made")].map(existsSync)).toEqual([false, true]);
      },
    );

    test("off blocks nothing, but stops a job that sampling catches", async () => {
      const box = makeSandbox({ user, level: "off" });
      const run = await box.run(`exec 3<${box.key}; cat <&3; sleep 60`);
      expect(run).toMatchObject({
        status: 123,
        stdout: DECOY,
        result: { degradations: [{ id: "isolation_off" }, { id: "sampled" }] },
      });
      expect(run.result.cause.event).toMatchObject({ path_or_addr: box.key, blocked: false });
    });

    test("a bwrap that an earlier job left on PATH is not run", async () => {
      const box = makeSandbox({ user });
      box.write("bin/bwrap", `#!/bin/sh\ntouch ${box.outside}/escaped`, 0o755);
      const run = await box.run("true", { env: { PATH: `${box.scratch}/bin:/usr/bin:/bin` } });
      expect(run.result.isolation).toBe("bwrap");
      expect(existsSync(join(box.outside, "escaped"))).toBe(false);
    });

    test("a policy can keep the real HOME, whose keys stay blocked", async () => {
      const box = makeSandbox({ user });
      const run = await box.run("echo $HOME; cat ~/.ssh/id_ed25519", {
        flags: box.policy("environment: { home: real }"),
      });
      expect(run).toMatchObject({ status: 123, stdout: `${box.home}\n` });
    });
  },
  ["auto"],
);
