import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { makeSandbox, type Setup } from "./sandbox";

const PROGRAMS = new URL("../programs/hooks/", import.meta.url);
const sourceOf = (name: string) => readFileSync(new URL(name, PROGRAMS), "utf8");

export const DENY_ALL = "capabilities: {http: deny, native_code: deny, dynamic_code: deny}";

/** A sandbox with the programs of tests/programs/hooks in its scratch folder. */
export function sandboxWithPrograms(setup?: Partial<Setup>) {
  const sandbox = makeSandbox(setup);
  for (const name of readdirSync(PROGRAMS)) sandbox.write(name, sourceOf(name));
  return sandbox;
}

/** The file and line of the first place that holds this text. */
export function placeOf(name: string, text: string) {
  return `${name}:${sourceOf(name).split(text)[0].split("\n").length}`;
}

/** What the programs print: a name and an outcome on each line. */
export const outcomesOf = (stdout: string) =>
  Object.fromEntries(
    stdout
      .trim()
      .split("\n")
      .map((line) => line.split(" ")),
  );

export const capabilitiesOf = (events: any[]) => events.filter(({ kind }) => kind === "capability");

/** The uses of each target at each place. */
export function usesOf(events: any[]) {
  const uses: Record<string, number> = {};
  for (const { path_or_addr, raw_detail, count } of capabilitiesOf(events)) {
    const target = path_or_addr.startsWith("/") ? basename(path_or_addr) : path_or_addr;
    const key = `${target} ${basename(raw_detail.file)}:${raw_detail.line}`;
    uses[key] = (uses[key] ?? 0) + count;
  }
  return uses;
}
