import { basename, isAbsolute, relative, resolve } from "node:path";
import { findProgram } from "@/collectors/linux/find-program";
import { realPath } from "@/collectors/linux/second-names";
import { isWithin } from "@/lib/text/path-map";
import { scriptOf } from "./entry-script";

/** A path's shortest name from the job's folder: relative within it, and absolute outside. */
function plainPath(word: string, folder: string): string {
  const path = resolve(folder, word);
  const real = isWithin(path, folder) ? path : realPath(path);
  return isWithin(real, folder) ? relative(folder, real) || "." : real;
}

function plainProgram(word: string, folder: string): string {
  if (!word.includes("/")) return word;
  const [path, onPath] = [resolve(folder, word), findProgram(basename(word), process.env.PATH)];
  // A virtual environment's python is a link to the system's, and is still another program.
  const inFolder = (program: string): string => realPath(resolve(program, ".."));
  if (onPath && inFolder(onPath) === inFolder(path)) return basename(word);
  const plain = plainPath(word, folder);
  return isAbsolute(plain) ? plain : `./${plain}`;
}

/** One spelling for all the ways of writing a command's paths. */
export function plainSpelling(command: readonly string[], folder: string): string[] {
  const script = scriptOf(command);
  return command.map((word, index) => {
    if (index === 0) return plainProgram(word, folder);
    return word === script || /^(\.{1,2})?\/\S*$/.test(word) ? plainPath(word, folder) : word;
  });
}

/** The command as it was typed, and with its script spelt in each usual way. */
export function usualSpellings(command: readonly string[], folder: string): string[][] {
  const script = scriptOf(command);
  const name = script === undefined ? undefined : plainPath(script, folder);
  const names = name === undefined ? [] : [name, `./${name}`, resolve(folder, name)];
  return [[...command], ...names.map((each) => command.map((word) => (word === script ? each : word)))];
}
