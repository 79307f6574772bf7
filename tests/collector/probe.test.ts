import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

const THREAD_MAKER = `
import threading, time
for _ in range(3000):
    threading.Thread().start()
    time.sleep(0.01)`;

const PROBE = `
import { probeKernel } from "./collectors/sandbox/isolation/machine.ts";
console.log(JSON.stringify(probeKernel(process.argv.slice(1))));`;

test("the probe ends though its child starts a thread while it is traced", () => {
  // As on a busy machine, the probe is held up before it seizes its child and again before it kills it.
  const delays = ["-e", "inject=ptrace:delay_enter=200ms:when=1", "-e", "inject=kill:delay_enter=500ms"];
  const node = [process.execPath, "--import", "tsx", "--input-type=module", "-e", PROBE];
  const { status, stdout, stderr } = spawnSync(
    "strace",
    ["-D", "-e", "trace=ptrace,kill", ...delays, ...node, "/usr/bin/python3", "-c", THREAD_MAKER],
    { encoding: "utf8", timeout: 60_000, killSignal: "SIGKILL" },
  );
  expect(stderr).toMatch(/PTRACE_SEIZE.*= 0 \(DELAYED\)[^]*SIGKILL\) += 0 \(DELAYED\)/);
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).not.toHaveProperty("noTracing");
});
