import { expect, test } from "vitest";
import { inQueueOrder } from "./queue-order";

test("the worst comes first, then the oldest, and a group follows its most urgent task", () => {
  const task = (id, group, severity, day) => ({ id, group, severity, createdAt: new Date(2027, 0, day) });
  const groups = inQueueOrder([
    task("new high", "a", "high", 5),
    task("old medium", "b", "medium", 1),
    task("old high", "c", "high", 2),
    task("new critical", "d", "critical", 9),
    task("newest high", "c", "high", 8),
  ]);
  expect(groups.map((group) => group.map(({ id }) => id))).toEqual([
    ["new critical"],
    ["old high", "newest high"],
    ["new high"],
    ["old medium"],
  ]);
});
