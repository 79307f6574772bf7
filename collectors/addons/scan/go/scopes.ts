import type { Node } from "web-tree-sitter";
import { enclosing } from "../site";

const FUNCTIONS = ["function_declaration", "method_declaration", "func_literal"];
const SCOPES = [
  ...FUNCTIONS,
  "function_type",
  "method_elem",
  "block",
  "if_statement",
  "for_statement",
  "expression_switch_statement",
  "type_switch_statement",
  "expression_case",
  "type_case",
  "communication_case",
  "default_case",
];

/** `from` and `until` are offsets in the file. */
interface Binding<Value> {
  from: number;
  until: number;
  value: Value;
}

/** Where each of a file's variables is visible. A variable hides an imported name there, and nowhere else. */
export class Scopes<Value> {
  private readonly bindings = new Map<string, Binding<Value>[]>();

  /** `binder` is the declaration or assignment that gives `name` its value. */
  bind(binder: Node, name: Node, value: Value): void {
    const all = this.bindings.get(name.text) ?? [];
    this.bindings.set(name.text, all);
    all.push({ ...this.extentOf(binder, name), value });
  }

  find(name: Node): Value | undefined {
    return this.bindingOf(name)?.value;
  }

  private bindingOf({ text, startIndex }: Node): Binding<Value> | undefined {
    return this.bindings.get(text)?.findLast(({ from, until }) => from <= startIndex && startIndex < until);
  }

  /** It starts after the binder, so the right side of `x := x.Command()` still means the package. */
  private extentOf(binder: Node, name: Node): { from: number; until: number } {
    const from = binder.endIndex;
    if (binder.type !== "assignment_statement") {
      const scope = enclosing(binder, SCOPES);
      return scope ? { from, until: scope.endIndex } : { from: 0, until: Infinity };
    }
    // An assignment lasts as long as its variable, but a package's variable starts afresh in each function.
    const until = this.bindingOf(name)?.until ?? Infinity;
    return { from, until: until < Infinity ? until : (enclosing(binder, FUNCTIONS)?.endIndex ?? from) };
  }
}
