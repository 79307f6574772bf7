import { closest, distance } from "fastest-levenshtein";

/** The known word that `written` was most likely meant to be, if any is close. */
export function likelyWord(written: string, known: readonly string[]): string | undefined {
  const word = written.slice(0, 64).toLowerCase();
  const nearest = closest(word, known);
  if (distance(word, nearest) <= Math.max(2, nearest.length / 3)) return nearest;
  return word.length < 4 ? undefined : known.find((candidate) => candidate.includes(word));
}
