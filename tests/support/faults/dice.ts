import { createHash } from "node:crypto";

/** A seeded stream of choices. Each part of the test has its own, so that timing in one does not shift another's. */
export function makeDice(seed: string, part: string) {
  let rolls = 0;
  const fraction = () =>
    createHash("sha256").update(`${seed} ${part} ${rolls++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low: number, high: number) => low + Math.floor(fraction() * (high - low + 1));
  return {
    between,
    chance: (probability: number) => fraction() < probability,
    pick: <T>(items: T[]) => items[between(0, items.length - 1)],
    shuffle: <T>(items: T[]) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}

export type Dice = ReturnType<typeof makeDice>;
