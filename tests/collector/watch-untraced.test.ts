import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { EventRecorder } from "@/collectors/recorder/event-recorder";
import { SIGNAL } from "@/collectors/linux/constants";
import { asAssignments } from "@/collectors/sandbox/view/environment";
import { startUntracedJob } from "@/collectors/backends/sampled/untraced-job";
import { plainContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { resolvePolicy } from "@/lib/policy/resolve";
import { isAlive, makeSandbox } from "../support/sandbox";
import { PATIENCE } from "../support/watch";

describe.each(["directly", "through the launcher"])("a job with no gate, started %s", (way) => {
  function start(command, mode: any = "enforce") {
    const box = makeSandbox();
    const argv = typeof command === "string" ? ["sh", "-c", `cd ${box.scratch}; ${command}`] : command;
    const environment = { PATH: "/usr/bin:/bin", HOME: box.home };
    const how =
      way === "directly"
        ? { command: argv, environment }
        : {
            starter: {
              wrapper: [],
              argv: [process.execPath, resolve("dist/launcher.js")],
              environment: [],
              stdio: [0, 1, 2],
            },
            launch: {
              argv,
              environment: asAssignments(environment),
              openFileLimit: 1024,
              unprivileged: true,
            },
          };
    const events: any[] = [];
    const evaluator = new Evaluator(
      resolvePolicy({ version: 1, process_limits: { max_fanout: 30 } }),
      plainContext(box.home, box.scratch),
    );
    const recorder = new EventRecorder(evaluator, mode, (event) => events.push(event));
    const job = startUntracedJob(how, recorder, { events() {}, processes() {}, suspended() {} });
    onTestFinished(async () => {
      job.stop();
      await job.ended;
    });
    return { box, job, events, recorder };
  }

  test("gives its status, and what it left behind is ended", async () => {
    const { box, job, events } = start("(setsid sleep 60 & echo $! > left); exit 7");
    expect(await job.ended).toEqual({ ending: { exitCode: 7 } });
    const pid = Number(box.read("left"));
    expect(isAlive(pid)).toBe(false);
    expect(events.at(-1)).toMatchObject({ kind: "process_exit", pid, raw_detail: { left_running: true } });
    expect(JSON.stringify(events)).not.toContain("launcher");
  });

  test("is killed at a violation", async () => {
    const { box, job, recorder } = start("exec 3<~/.ssh/id_ed25519; sleep 60");
    expect(await job.ended).toEqual({ ending: { signal: SIGNAL.SIGKILL } });
    expect(recorder.cause).toMatchObject({ path_or_addr: box.key, severity: "critical" });
  });

  test("cannot hide its fan-out behind double forks", async () => {
    const { job, recorder } = start("for i in $(seq 35); do (sleep 20 &); done; sleep 20");
    await job.ended;
    expect(recorder.cause).toMatchObject({ kind: "process_fanout" });
  });

  test("keeps what it left behind in a dry run", async () => {
    const { box, job } = start("exec 3<~/.ssh/id_ed25519; sleep 60 & echo $! > left", "dry-run");
    expect(await job.ended).toEqual({ ending: { exitCode: 0 } });
    const pid = Number(box.read("left"));
    expect(isAlive(pid)).toBe(true);
    process.kill(pid, "SIGKILL");
  });

  test("cannot be stopped once it has ended, which would take later children for its own", async () => {
    const { box, job } = start("true", "dry-run");
    await job.ended;
    const later = box.startBare(["sleep", "60"]).child;
    onTestFinished(() => void later.kill("SIGKILL"));
    job.stop();
    await sleep(300);
    expect(isAlive(later.pid!)).toBe(true);
  });

  test("gets the signals that are passed on", async () => {
    const { job, events } = start(["sleep", "60"]);
    await expect.poll(() => events.length, PATIENCE).toBeGreaterThan(0);
    await sleep(600);
    await setImmediate();
    job.signal(SIGNAL.SIGTERM);
    // Holds the event loop, so that a reading of processes falls between the job's death and the news of it.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
    expect(await job.ended).toEqual({ ending: { signal: SIGNAL.SIGTERM } });
    expect(events.at(-1)).toMatchObject({ kind: "process_exit", raw_detail: { signal: "SIGTERM" } });
  });

  test("fails as in a shell when it cannot be run", async () => {
    const text = join(makeSandbox().scratch, "text");
    writeFileSync(text, "");
    expect((await start(["no-such-program"]).job.ended).failure).toMatchObject({ status: 127 });
    expect((await start([text]).job.ended).failure).toMatchObject({ status: 126 });
  });
});
