import { componentsOf, isWithin } from "@/lib/text/path-map";
import type { RunContext } from "../context";
import { BadValue, normalPath } from "../parse/values";

const MAX_PATH_LENGTH = 300;

/** As `mkstemp` and its kin make them: `tmp.Xk3aQz81Lm`, `tmphy1jiolh`, `ccQvLrTb.s`. */
export function looksRandom(name: string, program = ""): boolean {
  // Python tries out its temporary folder with a file that has no prefix.
  if (/\/python[\d.]*$/.test(program) && /^[a-z\d_]{8}$/.test(name)) return true;
  if (/^(cc|sort)[A-Za-z\d]{6}(\.|$)/.test(name) && /[A-Z]/.test(name)) return true;
  if (/^\.?tmp[.-]?\w{8,10}(\.\w+)?$|^\(unnamed\)$/.test(name)) return true;
  const words = name.match(/[A-Za-z\d]{6,}/g) ?? [];
  const isJumbled = (word: string): boolean => /[a-z][A-Z]{2}|[A-Z]{2}[a-z]|[a-z][A-Z][a-z]?[A-Z]/.test(word);
  return words.some((word) => /[A-Za-z]\d+[A-Za-z]|^\d+[A-Za-z]{3}/.test(word) || isJumbled(word));
}

/** Unlikely to be the same in the next run: it is random, or holds a pid or a time. */
export function looksTemporary(name: string): boolean {
  return looksRandom(name) || /[._-]\d{3,}$|\d{5,}/.test(name);
}

/** With `./` or `~` where they apply, so that it holds for another checkout or user. */
export function portablePath(path: string, { home, scratch }: RunContext): string {
  if (scratch !== "/" && isWithin(path, scratch)) return `.${path.slice(scratch.length)}`;
  return home !== "/" && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}

export function parentOf(path: string): string {
  const end = path.lastIndexOf("/");
  return end === -1 ? path : path.slice(0, end) || "/";
}

/** Whether a policy can hold this text, and means by it what the job meant. */
export function isSpellable(text: string, normalise: (text: string) => string): boolean {
  if (text.length > MAX_PATH_LENGTH || /(?! )[\p{C}\p{Z}]|[\uFFFD‘’“”]| $|\[redacted/iu.test(text))
    return false;
  try {
    return normalise(text) === text;
  } catch (error) {
    if (error instanceof BadValue) return false;
    throw error;
  }
}

/** The path itself, or else the nearest folder above it that a policy can name. */
export function spellablePath(path: string): string {
  if (isSpellable(path, normalPath)) return path;
  let folder = "";
  for (const name of componentsOf(path)) {
    if (!isSpellable(`${folder}/${name}`, normalPath)) break;
    folder += `/${name}`;
  }
  return folder || "/";
}
