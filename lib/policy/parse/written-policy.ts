import { LineCounter } from "yaml";
import type { PolicyDocument, PresetName } from "../document";
import { PRESETS } from "../presets";
import { parsePolicyTree } from "./parse";
import type { Tree } from "./yaml-tree";

/** Both count from 1. */
export interface Place {
  line: number;
  column: number;
}

export interface WrittenEntry extends Place {
  /** In normal form. */
  entry: string;
}

export type WrittenOrigin = ({ in: "file" } & Place) | { in: "preset"; preset: PresetName };

/** The values under a key such as `network.mode`, as text. Under `credentials.hosts`, those of every credential. */
export function valuesAt(policy: object, key: string): string[] {
  const found = key
    .split(".")
    .reduce<unknown[]>(
      (parents, step) => parents.flatMap((parent) => Reflect.get(parent as object, step) ?? []),
      [policy],
    );
  return found.filter((value) => typeof value !== "object").map(String);
}

const itemsOf = (node: Tree): Tree[] => (Array.isArray(node.data) ? [...node.children.values()] : [node]);

/** A parsed policy that knows where each of its entries was written. Throws a `PolicyError`. */
export class WrittenPolicy {
  readonly document: PolicyDocument;
  private readonly tree: Tree;
  private readonly lines = new LineCounter();
  private readonly origins = new Map<string, Map<string, WrittenOrigin>>();

  constructor(yaml: string) {
    const { document, tree, text } = parsePolicyTree(yaml);
    this.document = document;
    this.tree = tree;
    for (const { index } of text.matchAll(/(?<=^|\n)/g)) this.lines.addNewLine(index);
  }

  /** This text's own entries under a key. Those of an aliased list stand at its anchor. */
  entries(key: string): WrittenEntry[] {
    const nodes = key
      .split(".")
      .reduce(
        (parents, step) => parents.flatMap((parent) => itemsOf(parent.children.get(step) ?? parent)),
        [this.tree],
      );
    return valuesAt(this.document, key).map((entry, index) => ({
      entry,
      ...this.placeAt((nodes[index] ?? this.nodeAt(key)).offset),
    }));
  }

  placeOfKey(key: string): Place {
    const { keyOffset, offset } = this.nodeAt(key);
    return this.placeAt(keyOffset ?? offset);
  }

  /** Where an entry is first written: in this text, or else in the nearest preset that it extends. */
  originOf(key: string, entry: string): WrittenOrigin | undefined {
    let origins = this.origins.get(key);
    if (!origins) this.origins.set(key, (origins = this.findOrigins(key)));
    return origins.get(entry);
  }

  private findOrigins(key: string): Map<string, WrittenOrigin> {
    const origins = new Map<string, WrittenOrigin>();
    for (const { entry, ...place } of this.entries(key)) {
      if (!origins.has(entry)) origins.set(entry, { in: "file", ...place });
    }
    let preset = this.document.extends ?? "default";
    for (; preset !== "none"; preset = PRESETS[preset].extends ?? "default") {
      for (const entry of valuesAt(PRESETS[preset], key)) {
        if (!origins.has(entry)) origins.set(entry, { in: "preset", preset });
      }
    }
    return origins;
  }

  private nodeAt(key: string): Tree {
    return key.split(".").reduce((parent, step) => parent.children.get(step) ?? parent, this.tree);
  }

  private placeAt(offset: number): Place {
    const { line, col } = this.lines.linePos(offset);
    return { line, column: col };
  }
}

export function describeOrigin(origin: WrittenOrigin): string {
  return origin.in === "file" ? `line ${origin.line}` : `the ${origin.preset} preset`;
}
