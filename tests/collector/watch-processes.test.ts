import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SIGNAL } from "@/collectors/linux/constants";
import { readStat } from "@/collectors/linux/proc/stat";
import { loadKernel, signalProcess } from "@/collectors/backends/sampled/process-control";
import { membersOf } from "@/collectors/backends/sampled/scope";
import { startProcess } from "../support/live-process";
import { temporaryFolder } from "../support/temporary-folder";

test.each(["a pidfd", "kill"])("a signal by %s needs the start time to match", async (means) => {
  const kernel = means === "kill" ? undefined : await loadKernel();
  expect(kernel === undefined).toBe(means === "kill");
  const { pid, exited } = startProcess("sleep", ["60"]);
  const { startTicks } = readStat(pid)!;
  signalProcess({ pid, startTicks: startTicks - 1 }, SIGNAL.SIGKILL, kernel);
  signalProcess({ pid, startTicks }, SIGNAL.SIGTERM, kernel);
  expect(await exited).toEqual([null, "SIGTERM"]);
});

test("a cgroup's members include those of the cgroups below it, and never the collector", () => {
  const folder = temporaryFolder();
  const [first, second] = [startProcess("sleep", ["60"]), startProcess("sleep", ["60"])];
  mkdirSync(join(folder, "below"));
  writeFileSync(join(folder, "cgroup.procs"), `${first.pid}\n0\n${process.pid}\n`);
  writeFileSync(join(folder, "below/cgroup.procs"), `${second.pid}\n`);
  expect(membersOf(folder)().map(({ pid }) => pid)).toEqual([first.pid, second.pid]);
  expect(membersOf(join(folder, "removed"))()).toEqual([]);
});
