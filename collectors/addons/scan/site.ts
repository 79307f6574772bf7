import type { Node } from "web-tree-sitter";
import type { Policy } from "@/lib/policy/resolve";
import type { ScanFindingType, ScanLanguage } from "./finding";

export type Grammar = Exclude<ScanLanguage, "notebook">;

/** A piece of the code. A syntax node is one. */
export interface Span {
  text: string;
  startPosition: { row: number };
  endPosition: { row: number };
}

export interface Rules {
  policy: Policy["scan"];
  home: string;
  scratch: string;
}

/** Code that a command or an import would take from elsewhere. */
export type Reference =
  | { to: "script"; path: string; language?: ScanLanguage }
  /** A Python module, which is the job's own if it lies beside the script. `isRun` is `python -m`. */
  | { to: "module"; name: string; isRun: boolean }
  | { to: "program"; name: string }
  /** `what` is the subject of "is not scanned". */
  | { to: "unscannable"; what: string };

/** One place in the code, as a rule sees it. */
export interface Site {
  rules: Rules;
  /** Where relative paths start. */
  folder: string;
  error(type: ScanFindingType, reason: string): void;
  warn(type: ScanFindingType, reason: string): void;
  /** Scans code that is written here as a value. */
  scan(grammar: Grammar, code: string): void;
  refer(reference: Reference): void;
}

/** One parsed piece of code. */
export interface Unit {
  root: Node;
  /** A `cd` changes it. */
  folder: string;
  /** The shell's. Nested code starts with those of what holds it. */
  variables: Map<string, string>;
  /** In the order that they are written. Throws once the file's time has run out. */
  nodes(types: string[]): Iterable<Node>;
  at(span: Span): Site;
}

export function field(node: Node | null | undefined, name: string): Node | undefined {
  return node?.childForFieldName(name) ?? undefined;
}

export function parts(node: Node | null | undefined): Node[] {
  return node?.namedChildren.filter(({ type }) => type !== "comment") ?? [];
}

/** The nearest ancestor of one of these types. */
export function enclosing(node: Node, types: string[]): Node | undefined {
  let above = node.parent;
  while (above && !types.includes(above.type)) above = above.parent;
  return above ?? undefined;
}

/** Reads a table in which one key lists several names. */
export function byName<T>(table: Record<string, T>): Map<string, T> {
  const entries = Object.entries(table).flatMap(([names, value]) =>
    names.split(/\s+/).map((name) => [name, value] as const),
  );
  return new Map(entries);
}

export const wordSet = (words: string): Set<string> => new Set(words.split(/\s+/));
