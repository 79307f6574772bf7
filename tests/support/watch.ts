import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { makeSandbox, type RunSettings, type Setup } from "./sandbox";

export const PATIENCE = { timeout: 30_000, interval: 50 };

/** Lets a test's job wait for the test, and end by itself if the test has gone. */
const PRELUDE = `
import os, socket, subprocess, sys, time
def ready(*words): print(*words, flush=True)
def until(name):
  for _ in range(1200):
    if os.path.exists(name): return
    time.sleep(0.05)
  os._exit(1)
`;

/** A sandbox in which jobs start bare, and are then watched. */
export function makeWatchBox(setup: Partial<Setup> = {}) {
  const box = makeSandbox(setup);
  let watches = 0;

  /** Starts Python, and waits for its `ready()`. */
  async function job(code: string, settings: RunSettings = {}) {
    const env = { TMPDIR: join(box.root, "tmp"), ...settings.env };
    const started = box.startBare(["python3", "-c", PRELUDE + code], { ...settings, env });
    onTestFinished(() => void started.child.kill("SIGKILL"));
    await expect.poll(() => started.output.stdout || started.output.stderr, PATIENCE).toContain("\n");
    expect(started.output.stderr).toBe("");
    return { ...started, pid: started.child.pid!, said: started.output.stdout.trim() };
  }

  function watch(pid: number, { flags = [], online, ...settings }: RunSettings = {}) {
    const [log, resultFile] = ["log", "outcome"].map((name) => join(box.root, `records/${name}-${watches}`));
    watches++;
    const records = ["--audit-log", log, "--result", resultFile, ...(online ? [] : ["--offline"])];
    const argv = [...box.cli, "watch", "--pid", String(pid), ...records, ...flags];
    const started = box.startBare(argv, { cwd: "/", ...settings });
    onTestFinished(() => void started.child.kill("SIGKILL"));
    const events = (): any[] =>
      (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : []).map((line) =>
        JSON.parse(line),
      );
    return {
      ...started,
      sees: (event: object) => expect.poll(events, PATIENCE).toContainEqual(expect.objectContaining(event)),
      finished: started.closed.then((ended) => ({
        ...ended,
        events: events(),
        denied: events().filter(({ allowed }) => !allowed),
        result: JSON.parse(readFileSync(resultFile, "utf8")),
      })),
    };
  }

  return { ...box, job, watch, release: (name = "done") => box.write(name, "") };
}
