import type { Node } from "web-tree-sitter";
import { field, parts, wordSet } from "../site";
import { bounded, environmentValue, joinPaths, TEMPORARY, unescape, UNKNOWN } from "../values";

/** What an expression may be: things with these full names, where `()` marks a call's result, or a value. */
export interface Meaning {
  names: string[];
  text: string;
  items?: string[];
  /** A dictionary's. */
  entries?: Map<string, string>;
}

interface Scope {
  until: number;
  isClass: boolean;
  bindings: Map<string, Meaning>;
}

export const NOTHING: Meaning = { names: [], text: UNKNOWN };
const MAX_NAMES = 16;
const MAX_NAME_LENGTH = 200;
const MAX_DEPTH = 200;
const PATH = "pathlib.Path()";
const IMPORTERS = wordSet("builtins.__import__ importlib.import_module importlib.__import__");
const PATH_MAKERS = wordSet("pathlib.Path pathlib.PosixPath pathlib.PurePath os.path.join");
const SAME_TEXT = wordSet(
  "builtins.str os.fspath os.path.expanduser os.path.abspath os.path.realpath os.path.normpath textwrap.dedent",
);

const textual = (text: string): Meaning => ({ names: [], text: bounded(text) });
const path = (text: string): Meaning => ({ names: [PATH], text: bounded(text) });

/** One name for what has several. */
function canonical(name: string): string {
  return name
    .replace(/^__builtins?__\b/, "builtins")
    .replace(/^posix\./, "os.")
    .replace(/^(?:_pickle|cPickle)\./, "pickle.")
    .replace(/^(?:os\.path|shutil|subprocess|pathlib)\.(os|sys)\b/, "$1");
}

/** What a module's names stand for. A notebook keeps one for all its cells. */
export class Names {
  /** Wherever they are written, since a function may run after a later import. */
  private readonly imports = new Map<string, Set<string>>();
  private readonly starred = new Set<string>();
  private readonly scopes: Scope[] = [{ until: Infinity, isClass: false, bindings: new Map() }];
  private depth = 0;

  addImport(local: string, full: string): void {
    if (local === "*") this.starred.add(full);
    else this.imports.set(local, (this.imports.get(local) ?? new Set<string>()).add(canonical(full)));
  }

  enter({ endIndex, type }: Node): void {
    this.scopes.push({ until: endIndex, isClass: type === "class_definition", bindings: new Map() });
  }

  /** Leaves the scopes that end by this place in the text. */
  moveTo(index: number): void {
    while (this.scopes.length > 1 && (this.scopes.at(-1)?.until ?? 0) <= index) this.scopes.pop();
  }

  bind(name: string, meaning: Meaning): void {
    const bindings = this.scopes.at(-1)?.bindings;
    // The assignment may be in a branch, so what the name stood for before still counts.
    const names = [...new Set([...meaning.names, ...(bindings?.get(name)?.names ?? [])])].slice(0, MAX_NAMES);
    bindings?.set(name, { ...meaning, names });
  }

  of(node: Node | undefined): Meaning {
    if (!node || this.depth > MAX_DEPTH) return NOTHING;
    this.depth++;
    const meaning = this.evaluate(node);
    this.depth--;
    return meaning;
  }

  private evaluate(node: Node): Meaning {
    switch (node.type) {
      case "identifier":
        // Python reads `ｅｖａｌ` as `eval`.
        return this.lookUp(node.text.normalize("NFKC"));
      case "attribute":
        return this.member(
          this.of(field(node, "object")),
          field(node, "attribute")?.text.normalize("NFKC") ?? "",
        );
      case "parenthesized_expression":
      case "await":
        return this.of(parts(node)[0]);
      case "named_expression":
        return this.of(field(node, "value"));
      case "string":
        return textual(this.string(node));
      case "concatenated_string":
        return textual(
          parts(node)
            .map((part) => this.string(part))
            .join(""),
        );
      case "list":
      case "tuple":
        return { ...NOTHING, items: parts(node).map((item) => this.of(item).text) };
      case "dictionary":
        return this.dictionary(parts(node), "key");
      case "true":
      case "false":
      case "none":
      case "integer":
        return textual(node.text);
      case "binary_operator":
        return this.operation(node);
      case "subscript":
        return this.subscript(this.of(field(node, "value")), this.of(field(node, "subscript")).text);
      case "call":
        return this.result(node);
      default:
        return NOTHING;
    }
  }

  private lookUp(name: string): Meaning {
    const imported = [...(this.imports.get(name) ?? [])];
    const scope = this.scopes.findLast(
      ({ isClass, bindings }, at) => bindings.has(name) && (!isClass || at === this.scopes.length - 1),
    );
    const bound = scope?.bindings.get(name);
    if (bound || imported.length > 0)
      return { ...(bound ?? NOTHING), names: [...(bound?.names ?? []), ...imported] };
    const starred = [...this.starred].map((module) => `${module}.${name}`);
    return { names: [`builtins.${name}`, name, ...starred].map(canonical), text: UNKNOWN };
  }

  private member({ names }: Meaning, name: string): Meaning {
    const full = names
      .map((owner) => canonical(`${owner}.${name}`))
      .filter(({ length }) => length < MAX_NAME_LENGTH);
    return { names: full, text: full.includes("sys.executable") ? "python" : UNKNOWN };
  }

  private subscript({ names }: Meaning, key: string): Meaning {
    if (names.includes("sys.modules")) return { names: [key], text: UNKNOWN };
    if (names.includes("os.environ")) return textual(environmentValue(key));
    const owners = names.filter((name) => name === "builtins" || name.endsWith(".__dict__"));
    return this.member({ ...NOTHING, names: owners.map((name) => name.replace(/\.__dict__$/, "")) }, key);
  }

  private dictionary(pairs: Node[], keyField: "key" | "name"): Meaning {
    const keyOf = (key: Node | undefined): string =>
      keyField === "name" ? (key?.text ?? "") : this.of(key).text;
    const entries = pairs.map(
      (pair) => [keyOf(field(pair, keyField)), this.of(field(pair, "value")).text] as const,
    );
    return { ...NOTHING, entries: new Map(entries) };
  }

  private string(node: Node): string {
    const isRaw = /r/i.test(node.firstChild?.text ?? "");
    const pieces = parts(node).map((part) => {
      const isFormatted = parts(part).length > 1;
      if (part.type === "interpolation")
        return isFormatted ? UNKNOWN : this.of(field(part, "expression")).text;
      if (part.type !== "string_content") return "";
      return isRaw ? part.text : unescape(part.text);
    });
    return pieces.join("");
  }

  private operation(node: Node): Meaning {
    const [left, right] = [this.of(field(node, "left")), this.of(field(node, "right"))];
    const operator = field(node, "operator")?.type;
    if (operator === "/") return path(joinPaths([left.text, right.text]));
    if (operator === "%")
      return textual(left.text.replace(/%(?:\(\w+\))?[-#+.\d]*[a-z]/g, right.items ? UNKNOWN : right.text));
    if (operator !== "+") return NOTHING;
    if (!left.items) return textual(left.text + right.text);
    return { ...NOTHING, items: [...left.items, ...(right.items ?? [UNKNOWN])].slice(0, 1000) };
  }

  private result(call: Node): Meaning {
    const target = field(call, "function");
    const method = target?.type === "attribute" ? field(target, "attribute")?.text : undefined;
    const owner = method === undefined ? NOTHING : this.of(field(target, "object"));
    const { names } = method === undefined ? this.of(target) : this.member(owner, method);
    const args = parts(field(call, "arguments"));
    const text = (at: number): string => this.of(args[at]).text;
    const is = (name: string): boolean => names.includes(name);

    if (names.some((name) => IMPORTERS.has(name))) {
      const name = text(0);
      return { names: [name, name.replace(/\..*/, "")].map(canonical), text: UNKNOWN };
    }
    if (is("builtins.dict")) return this.dictionary(args, "name");
    if (is("builtins.getattr")) return this.member(this.of(args[0]), text(1));
    if (names.some((name) => PATH_MAKERS.has(name)))
      return path(joinPaths(args.map((_, at) => text(at))) || ".");
    if (names.some((name) => SAME_TEXT.has(name))) return textual(text(0));
    if (is("pathlib.Path.home")) return path("~");
    if (is("pathlib.Path.cwd") || is("os.getcwd")) return path(".");
    if (is("os.getenv") || is("os.environ.get")) return textual(environmentValue(text(0)));
    if (is("tempfile.mkdtemp") || is("tempfile.TemporaryDirectory")) return textual(`${TEMPORARY}/made`);
    if (is("tempfile.gettempdir")) return textual(TEMPORARY);
    if (is("shlex.split")) return { ...NOTHING, items: text(0).split(/\s+/) };
    if (method === "split" && args.length === 0) return { ...NOTHING, items: owner.text.split(/\s+/) };
    if (method === "format") return textual(owner.text.replace(/\{[^{}]*\}/g, UNKNOWN));
    if (/^(?:expanduser|resolve|absolute|strip|encode)$/.test(method ?? "")) return owner;
    return { names: names.map((name) => `${name}()`), text: UNKNOWN };
  }
}
