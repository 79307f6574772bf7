import { isNode, LineCounter, parseDocument } from "yaml";
import { UnreadableFile } from "./error";
import type { LineOf } from "./sighting";
import { fieldsOf, type Fields } from "./values";

/** The parser takes about a hundred times a text's size in memory. */
export const MAX_YAML_LENGTH = 2 ** 20;

export function looksLikeYamlProfile(text: string): boolean {
  const hasKey = (key: string): boolean => new RegExp(`^ {0,8}["']?(${key})["']? *:`, "m").test(text);
  return !/^\s*[{[]/.test(text) && hasKey("entries") && hasKey("run_ids|created_at");
}

/** Assay's profile is the one format that comes as YAML. A fault in it leaves nothing to trust. */
export function readYamlProfile(text: string): { record: Fields; lineOf: LineOf } {
  if (text.length > MAX_YAML_LENGTH)
    throw new UnreadableFile("A profile in YAML can be 1 MB at most. As JSON it can be 4 MB.");
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  try {
    // The check for repeated keys takes quadratic time, and a message with context would quote secrets.
    const document = parseDocument(text, {
      lineCounter,
      uniqueKeys: false,
      prettyErrors: false,
      logLevel: "error",
    });
    const [fault] = document.errors;
    if (fault) throw new UnreadableFile(`Line ${lineAt(fault.pos[0])} is not valid YAML: ${fault.message}.`);
    const lineOf: LineOf = (...keys) => {
      const node = document.getIn(keys, true);
      return lineAt(isNode(node) ? node.range?.[0] : 0);
    };
    return { record: fieldsOf(document.toJS({ maxAliasCount: 0 })), lineOf };
  } catch (error) {
    if (error instanceof ReferenceError)
      throw new UnreadableFile("This YAML uses aliases, which Assay does not write. Write their values out.");
    if (error instanceof RangeError) throw new UnreadableFile("This YAML is nested too deeply.");
    throw error;
  }
}
