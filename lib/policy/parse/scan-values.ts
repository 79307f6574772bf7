import { RE2JS } from "re2js";
import { BadValue } from "./values";

/** A module, a Go import path, a function in either, or a shell command. */
export function normalCodeName(text: string): string {
  const name = text.replace(/\(\)$/, "");
  if (name.includes("*")) throw new BadValue("has a wildcard. A module's name covers everything below it.");
  if (!/^[\p{L}\d_][\p{L}\d_.+~/-]*(?<![./])$/u.test(name)) {
    throw new BadValue("must be one name, such as ctypes, os.getenv or net/http.");
  }
  return name;
}

/** RE2 matches in time linear in the text, whatever the pattern. */
export function normalPattern(text: string): string {
  let pattern;
  try {
    pattern = RE2JS.compile(text);
  } catch (error) {
    const cause = (error as Error).message.replace(/^error parsing regexp: |: `.*/gs, "");
    throw new BadValue(`is not an RE2 pattern: ${cause}. RE2 has no back-references and no look-around.`);
  }
  if (pattern.matcher("").find() && pattern.matcher("\0").find()) {
    throw new BadValue("would match every line.");
  }
  return text;
}
