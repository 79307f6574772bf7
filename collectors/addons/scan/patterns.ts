import { runInNewContext } from "node:vm";
import { RE2JS } from "re2js";
import type { Unit } from "./site";

const compiled = new Map<string, RE2JS>();
const MAX_COMPILED = 1000;

function compile(pattern: string): RE2JS {
  if (compiled.size > MAX_COMPILED) compiled.clear();
  const known = compiled.get(pattern) ?? RE2JS.compile(pattern);
  compiled.set(pattern, known);
  return known;
}

function withoutComments(unit: Unit, code: string): string {
  let result = "";
  for (const { startIndex, endIndex } of unit.nodes(["comment"])) {
    result += code.slice(result.length, startIndex) + code.slice(startIndex, endIndex).replace(/[^\n]/g, " ");
  }
  return result + code.slice(result.length);
}

/** RE2's time is the text's length times the pattern's. `timeout` bounds even that, by throwing. */
export function checkPatterns(unit: Unit, code: string, patterns: string[], timeout: number): void {
  if (patterns.length === 0) return;
  const lines = withoutComments(unit, code)
    .split("\n")
    .map((line) => line.trimEnd());
  const search = (): number[][] =>
    patterns
      .map(compile)
      .map((pattern) => lines.flatMap((line, row) => (line && pattern.test(line) ? row : [])));
  let rows: number[][];
  try {
    rows = runInNewContext("search()", { search }, { timeout }) as number[][];
  } catch (error) {
    // A pattern that was interrupted may be in any state.
    compiled.clear();
    throw error;
  }
  patterns.forEach((pattern, at) => {
    for (const row of rows[at] ?? []) {
      const span = { text: lines[row] ?? "", startPosition: { row }, endPosition: { row } };
      unit.at(span).error("blocked_pattern", `The line matches the policy's pattern ${pattern}`);
    }
  });
}
