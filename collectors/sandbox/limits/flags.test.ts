import { expect, test } from "vitest";
import { UserError } from "@/lib/node/system/errors";
import { formatSize } from "@/lib/text/sizes";
import { limitsIn, tightest } from "./cgroup";
import { parseLimits } from "./flags";

test.each([
  [{}, {}],
  [{ memory: "2G" }, { memoryBytes: 2 ** 31 }],
  [{ memory: "1.5GiB" }, { memoryBytes: 1.5 * 2 ** 30 }],
  [{ memory: "32mb" }, { memoryBytes: 2 ** 25 }],
  [{ memory: "67108864" }, { memoryBytes: 2 ** 26 }],
  [
    { cpu: "150%", maxTasks: "1" },
    { cpuPercent: 150, maxTasks: 1 },
  ],
])("reads %o", (flags, limits) => {
  expect(parseLimits(flags)).toStrictEqual(limits);
});

test.each([
  ...["", "lots", "-1G", "1e9", "2X", "50%"].map((memory) => [{ memory }, "--memory takes a size"] as const),
  [{ memory: "512" }, "a number without a unit is bytes"],
  [{ memory: "8M" }, "--memory must be at least 32M"],
  [{ memory: "9999T" }, "--memory can be at most 1024T"],
  ...["", "2", "0%", "0.5%", "-5%"].map((cpu) => [{ cpu }, "--cpu takes a whole percentage"] as const),
  ...["", "0", "1.5", "0x10", "99999999"].map((maxTasks) => [{ maxTasks }, "--max-tasks takes"] as const),
])("refuses %o", (flags, message) => {
  expect(() => parseLimits(flags)).toThrow(UserError);
  expect(() => parseLimits(flags)).toThrow(message);
});

test.each(["32M", "1.5G", "2T"])("prints %s as it was given", (memory) => {
  expect(formatSize(parseLimits({ memory }).memoryBytes!)).toBe(memory);
});

test("a cgroup's `max`, or a missing file, is no limit", () => {
  const read = (files: Record<string, string>) => limitsIn((file) => files[file] ?? "");
  expect(read({ "memory.max": "max\n", "cpu.max": "max 100000\n" })).toEqual({});
  const limits = read({ "memory.max": "4096\n", "cpu.max": "150000 100000\n", "pids.max": "9\n" });
  expect(limits).toEqual({ memoryBytes: 4096, cpuPercent: 150, maxTasks: 9 });
  expect(tightest(limits, { cpuPercent: 50, maxTasks: 10 })).toEqual({ ...limits, cpuPercent: 50 });
});
