import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  parseDocument,
  type ParsedNode,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { findExcessToken, TOO_MANY_VALUES } from "@/lib/text/yaml-size";
import { quoted } from "./error";

/** YAML as plain data that remembers where each part was written. Every scalar stays text. */
export interface Tree {
  /** Undefined for an empty value. */
  data: unknown;
  offset: number;
  /** Where its key is, in a mapping. */
  keyOffset?: number;
  children: Map<string | number, Tree>;
  /** How many nodes it has once aliases are expanded. */
  size: number;
}

export class YamlFault extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

const MAX_NODES = 200_000;
const TOO_DEEP = "The policy is nested too deeply.";

/** Throws at the first fault, since those that follow are mostly its echoes. */
export function readYamlTree(text: string): Tree {
  refuseMisleadingText(text);
  const excess = findExcessToken(text);
  if (excess !== undefined) throw new YamlFault(excess, `The policy ${TOO_MANY_VALUES}.`);
  // The failsafe schema keeps ~, 010 and `no` as written. The library's own check for repeated keys is quadratic.
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  const [error] = document.errors;
  if (error) throw new YamlFault(error.pos[0], explain(error, text));
  return new TreeBuilder(text).build(document.contents, 0);
}

function refuseMisleadingText(text: string): void {
  const fence = text.search(/^```/m);
  if (fence !== -1) throw new YamlFault(fence, "This line is a Markdown code fence. Remove it.");
  const odd = /^ *(?:- *|[\w-]+: *)?([\u00A0\u2000-\u200B\u202F\u3000])/m.exec(text);
  if (odd)
    throw new YamlFault(
      odd.index,
      `This line has a special space, ${quoted(odd[1] ?? "")}. Use plain spaces.`,
    );
  const deep = text.search(/(?:[[{]\s{0,8}){32}|(?:[-?] ){32}/);
  if (deep !== -1 && !text.slice(text.lastIndexOf("\n", deep) + 1, deep).includes("#")) {
    throw new YamlFault(deep, TOO_DEEP);
  }
}

function explain({ code, message, pos }: YAMLError, text: string): string {
  const line = text.slice(text.lastIndexOf("\n", pos[0] - 1) + 1).split("\n", 1)[0] ?? "";
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line))
    return "This line is indented with a tab. YAML needs spaces.";
  if (code === "MULTIPLE_DOCS") return "A second YAML document starts here. A policy is one document.";
  if (code === "RESOURCE_EXHAUSTION") return TOO_DEEP;
  if (code === "BLOCK_AS_IMPLICIT_KEY" || code === "MULTILINE_IMPLICIT_KEY") {
    return "This is not valid YAML. Check the indentation here and on the next line, and that each key ends in a colon and a space.";
  }
  return `This is not valid YAML: ${message.slice(0, 200).replace(/\p{C}/gu, " ")}.`;
}

class TreeBuilder {
  private readonly anchors = new Map<string, Tree>();

  constructor(private readonly text: string) {}

  build(node: ParsedNode | null, fallbackOffset: number): Tree {
    const offset = node?.range[0] ?? fallbackOffset;
    if (isAlias(node)) return { ...this.resolve(node.source, offset), offset };
    if (node?.tag && !node.tag.startsWith("tag:yaml.org,2002:")) {
      throw new YamlFault(
        offset,
        `${quoted(node.tag)} is read as a YAML tag. A policy has no tags, and no negation.`,
      );
    }

    const tree: Tree = { data: undefined, offset, children: new Map(), size: 1 };
    if (isScalar(node)) tree.data = this.textOf(node, offset);
    if (isMap(node)) this.fillMap(tree, node);
    if (isSeq(node)) {
      const items = node.items
        .map((item) => this.build(item, offset))
        .filter(({ data }) => data !== undefined);
      tree.children = new Map(items.entries());
      tree.data = items.map(({ data }) => data);
    }

    for (const child of tree.children.values()) tree.size += child.size;
    if (tree.size > MAX_NODES)
      throw new YamlFault(offset, "The policy has too many values once its aliases are expanded.");
    if (node?.anchor) this.anchors.set(node.anchor, tree);
    return tree;
  }

  private resolve(name: string, offset: number): Tree {
    const target = this.anchors.get(name);
    if (target) return target;
    const message = /^[./]/.test(name)
      ? `A value that starts with * needs quotes: ${quoted(`*${name}`)}.`
      : `The alias ${quoted(`*${name}`)} has no anchor that ends before it.`;
    throw new YamlFault(offset, message);
  }

  private textOf(node: Scalar.Parsed, offset: number): string | undefined {
    const text = String(node.value ?? "");
    if (node.type !== "PLAIN") return text;
    if (/^(?:null|Null|NULL|)$/.test(text)) return undefined;
    // YAML reads these as one string, which as a path would match nothing.
    const spansLines = this.text.slice(offset, node.range[1]).includes("\n");
    if (!text.includes(":") && (spansLines || /[,;][ ./~]| \.?[/~]/.test(text))) {
      const fix =
        "Write a list as [a, b] or as aligned lines that start with a dash and a space; quote a single value.";
      throw new YamlFault(offset, `${quoted(text)} looks like several values. ${fix}`);
    }
    return text;
  }

  private fillMap(tree: Tree, node: YAMLMap.Parsed): void {
    const merged: Tree[] = [];
    for (const pair of node.items) {
      const key = this.build(pair.key, tree.offset);
      const child = this.build(pair.value, key.offset);
      if (typeof key.data !== "string") throw new YamlFault(key.offset, "A key must be a name.");
      if (tree.children.has(key.data))
        throw new YamlFault(key.offset, `The key ${quoted(key.data)} appears twice. Join the two.`);
      if (pair.value && isScalar(pair.value) && pair.value.type === "PLAIN" && child.data === "~") {
        throw new YamlFault(
          child.offset,
          'A lone ~ means "nothing" in YAML. Write [~] for HOME, or leave the value out.',
        );
      }
      if (key.data !== "<<") tree.children.set(key.data, { ...child, keyOffset: key.offset });
      else
        for (const source of Array.isArray(child.data) ? child.children.values() : [child])
          merged.push(source);
    }

    let mergedSize = 0;
    for (const source of merged) {
      if (typeof source.data !== "object" || Array.isArray(source.data)) {
        throw new YamlFault(source.offset, "<< can only merge keys with values.");
      }
      mergedSize += source.size;
      if (mergedSize > MAX_NODES) break;
      for (const [key, child] of source.children) if (!tree.children.has(key)) tree.children.set(key, child);
    }
    tree.size += mergedSize;
    // Empty values stay for now, so that a misspelt key is caught even when it has none.
    tree.data = Object.fromEntries([...tree.children].map(([key, { data }]) => [key, data]));
  }
}
