import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { startBackgroundWork } from "./job-runner";
import { log } from "./log";

test("a failing job is logged, runs again with its clock reset, and holds up no other", async () => {
  const warn = vi.spyOn(log, "warn").mockImplementation(() => undefined);
  onTestFinished(() => warn.mockRestore());
  let failedAt = 0;
  let sinceFailure;
  const work = startBackgroundWork(undefined, [
    { name: "slow", everyMs: 1, run: ({ signal }) => sleep(60_000, undefined, { signal }).catch(() => {}) },
    {
      name: "flaky",
      everyMs: 1,
      async run({ workingForMs }) {
        if (failedAt) return void (sinceFailure ??= { workingForMs, atMost: performance.now() - failedAt });
        await sleep(30);
        failedAt = performance.now();
        throw new Error("the database is away");
      },
    },
  ]);
  await vi.waitUntil(() => sinceFailure, 10_000);
  await work.stop();
  expect(sinceFailure.workingForMs).toBeLessThanOrEqual(sinceFailure.atMost);
  expect(warn).toHaveBeenCalledExactlyOnceWith({ job: "flaky", err: expect.any(Error) }, expect.any(String));
});

test("stopping waits for the job under way, and starts no more", async () => {
  const steps = [];
  const run = async () => {
    steps.push("began");
    await stopRequested;
    await sleep(20);
    steps.push("ended");
  };
  let request;
  const stopRequested = new Promise((resolve) => (request = resolve));
  const work = startBackgroundWork(undefined, [
    { name: "busy", everyMs: 1, run },
    { name: "rare", everyMs: 2 ** 31 - 1, run: async () => {} },
  ]);
  await vi.waitUntil(() => steps.length > 0, 10_000);
  request();
  await work.stop();
  await sleep(20);
  expect(steps).toEqual(["began", "ended"]);
});
