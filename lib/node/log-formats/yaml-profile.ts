import { isNode, isScalar, LineCounter, parseDocument, visit, type Document } from "yaml";
import { findExcessToken, TOO_MANY_VALUES } from "@/lib/text/yaml-size";
import { UnreadableFile } from "./error";
import type { LineOf } from "./raw-event";
import { fieldsOf, type Fields } from "./values";

export const MAX_YAML_LENGTH = 2 ** 20;

export function looksLikeYamlProfile(text: string): boolean {
  const hasKey = (key: string): boolean => new RegExp(`^ {0,8}["']?(${key})["']? *:`, "m").test(text);
  return !/^\s*[{[]/.test(text) && hasKey("entries") && hasKey("run_ids|created_at");
}

type LineAt = (offset?: number) => number;

/** Each map's values by key. The library searches a map from its start, for a key and for a repeat alike. */
function indexMaps(document: Document, lineAt: LineAt): Map<unknown, Map<unknown, unknown>> {
  const maps = new Map<unknown, Map<unknown, unknown>>();
  visit(document, {
    Map(_, map) {
      const values = new Map<unknown, unknown>();
      for (const { key, value } of map.items) {
        if (!isScalar(key)) continue;
        if (values.has(key.value))
          throw new UnreadableFile(`Line ${lineAt(key.range?.[0])} is not valid YAML: it repeats a key.`);
        values.set(key.value, value);
      }
      maps.set(map, values);
    },
  });
  return maps;
}

/** Assay's profile is the one format that comes as YAML. A fault in it leaves nothing to trust. */
export function readYamlProfile(text: string): { record: Fields; lineOf: LineOf } {
  if (text.length > MAX_YAML_LENGTH)
    throw new UnreadableFile("A profile in YAML can be 1 MB at most. As JSON it can be 4 MB.");
  if (findExcessToken(text) !== undefined)
    throw new UnreadableFile(`The profile ${TOO_MANY_VALUES}. Give it as JSON.`);
  const lineCounter = new LineCounter();
  const lineAt: LineAt = (offset = 0) => lineCounter.linePos(offset).line;
  try {
    // Its check for repeated keys is slow, as are maps used as keys. A message with context would quote secrets.
    const document = parseDocument(text, {
      lineCounter,
      uniqueKeys: false,
      stringKeys: true,
      prettyErrors: false,
      logLevel: "error",
    });
    const [fault] = document.errors;
    if (fault?.code === "NON_STRING_KEY")
      throw new UnreadableFile(`Line ${lineAt(fault.pos[0])} has a key that is not text.`);
    if (fault) throw new UnreadableFile(`Line ${lineAt(fault.pos[0])} is not valid YAML: ${fault.message}.`);
    const maps = indexMaps(document, lineAt);
    const lineOf: LineOf = (...keys) => {
      const node = keys.reduce<unknown>((parent, key) => maps.get(parent)?.get(key), document.contents);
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
