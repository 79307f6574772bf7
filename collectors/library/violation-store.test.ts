import { expect, onTestFinished, test, vi } from "vitest";
import { ViolationStore } from "./violation-store";

function fill(store: ViolationStore, from: number, to: number) {
  for (let seq = from; seq <= to; seq++)
    store.add({ seq, kind: seq % 2 ? "fs_read" : "fs_write", count: 2 } as any);
  return store;
}
const seqs = (violations: { seq: number }[]) => violations.map(({ seq }) => seq);

test("it keeps the last 100, and counts the rest", () => {
  const store = fill(new ViolationStore(), 1, 250);
  expect(seqs(store.snapshot())).toEqual(Array.from({ length: 100 }, (_, index) => 151 + index));
  expect(store.countByKind()).toEqual({ fs_read: 100, fs_write: 100 });
  expect(store.dropped).toBe(150);
});

test("draining empties it, and it fills again in order", () => {
  const store = fill(new ViolationStore(3), 1, 4);
  expect(seqs(store.drain())).toEqual([2, 3, 4]);
  expect([store.snapshot(), store.countByKind(), store.dropped]).toEqual([[], {}, 1]);
  expect(seqs(fill(store, 5, 9).snapshot())).toEqual([7, 8, 9]);
});

test("with no room it still tells subscribers, and one that fails is reported once and harms no other", async () => {
  const warned = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warned.mockRestore());
  const store = new ViolationStore(0);
  const heard: number[] = [];
  store.subscribe(() => JSON.parse("{"));
  store.subscribe(() => Promise.reject(new Error("late")));
  const unsubscribe = store.subscribe(({ seq }) => heard.push(seq));
  fill(store, 1, 2);
  unsubscribe();
  fill(store, 3, 3);
  expect([heard, store.snapshot(), store.dropped]).toEqual([[1, 2], [], 3]);
  await new Promise(setImmediate);
  expect(warned).toHaveBeenCalledTimes(2);
});

test.each([-1, 1.5, NaN, "5"])("a capacity of %j is refused", (capacity: any) => {
  expect(() => new ViolationStore(capacity)).toThrow(/whole number/);
});
