import type { Node } from "web-tree-sitter";
import { checkFunction, checkModule } from "../blocked";
import { locate } from "../paths";
import { field, parts, type Site, type Unit } from "../site";
import { ALWAYS_UNSAFE, RULES, type Call } from "./calls";
import { Names, NOTHING } from "./names";

const SCOPES = ["function_definition", "class_definition", "lambda"];
const BINDERS = ["assignment", "augmented_assignment", "named_expression", "as_pattern", "for_statement"];

const shortName = (name: string): string => name.replace(/^builtins\./, "");
/** A policy writes a method as `pathlib.Path.unlink`. */
const policyNames = (names: string[]): string[] =>
  names.flatMap((name) =>
    name.startsWith("builtins.") ? [name, shortName(name)] : name.replaceAll("()", ""),
  );
const dotted = (node: Node | undefined): string => node?.text.replace(/[\s\\]/g, "").normalize("NFKC") ?? "";

function readImport(site: Site, node: Node, names: Names): void {
  const from = field(node, "module_name") && dotted(field(node, "module_name"));
  const modules = from ? [from] : [];
  if (from && parts(node).some(({ type }) => type === "wildcard_import")) names.addImport("*", from);
  for (const item of node.childrenForFieldName("name")) {
    const name = dotted(field(item, "name") ?? item);
    const full = from ? `${from.replace(/(?<!\.)$/, ".")}${name}` : name;
    const alias = field(item, "alias")?.text;
    const top = name.replace(/\..*/, "");
    names.addImport(alias ?? top, alias || from ? full : top);
    modules.push(full);
  }
  for (const name of modules) {
    checkModule(site, name, ".");
    site.refer({ to: "module", name, isRun: false });
  }
}

function enterScope(node: Node, names: Names): void {
  const name = field(node, "name");
  if (name) names.bind(name.text, NOTHING);
  const parameters = parts(field(node, "parameters")).map((parameter) => {
    const [identifier] = parameter.descendantsOfType("identifier");
    return [
      identifier?.text ?? "",
      { ...NOTHING, names: names.of(field(parameter, "value")).names },
    ] as const;
  });
  names.enter(node);
  for (const [parameter, meaning] of parameters) names.bind(parameter, meaning);
}

function bindTargets(node: Node, names: Names): void {
  const target = field(node, "left") ?? field(node, "name") ?? parts(field(node, "alias"))[0];
  const value = node.type === "as_pattern" ? parts(node)[0] : (field(node, "right") ?? field(node, "value"));
  if (!target || !value) return;
  const isPlain = node.type !== "augmented_assignment" && node.type !== "for_statement";
  if (target.type === "identifier") names.bind(target.text, isPlain ? names.of(value) : NOTHING);
  else if (/pattern/.test(target.type)) {
    const values = isPlain && /^(?:expression_list|tuple)$/.test(value.type) ? parts(value) : [];
    parts(target).forEach((item, at) => names.bind(item.text, names.of(values[at])));
  }
}

function callOf(name: string, node: Node, args: Node[], names: Names): Call {
  const positional = args.filter(({ type }) => type !== "keyword_argument" && type !== "dictionary_splat");
  return {
    name: shortName(name),
    node,
    owner: () => names.of(field(field(node, "function"), "object")),
    positional: () => positional.map((each) => names.of(each)),
    argument(position, ...keywords) {
      const named = args.find(
        (each) => each.type === "keyword_argument" && keywords.includes(each.firstChild?.text ?? ""),
      );
      const value = field(named, "value") ?? positional[position];
      if (value) return { ...names.of(value), source: value.text };
      const spread = args
        .filter(({ type }) => type === "dictionary_splat")
        .map((each) => names.of(parts(each)[0]));
      const [text] = spread.flatMap(({ entries }) =>
        keywords.flatMap((keyword) => entries?.get(keyword) ?? []),
      );
      return text === undefined ? undefined : { names: [], text, source: text };
    },
  };
}

function checkCall(unit: Unit, node: Node, names: Names): void {
  const site = unit.at(node);
  const args = parts(field(node, "arguments"));
  const written = names.of(field(node, "function")).names;
  const called = written.includes("functools.partial") ? names.of(args.shift()).names : written;
  checkFunction(site, policyNames(called));
  for (const name of called) RULES.get(name)?.(site, callOf(name, node, args, names));
  if (called.includes("os.chdir")) unit.folder = locate(site, names.of(args[0]).text);

  for (const argument of args) {
    const value = argument.type === "keyword_argument" ? field(argument, "value") : argument;
    if (value?.type !== "identifier" && value?.type !== "attribute") continue;
    const handed = names.of(value).names.filter((name) => !name.endsWith("()"));
    checkFunction(site, policyNames(handed));
    for (const name of handed) ALWAYS_UNSAFE.get(name)?.(site, callOf(name, node, [], names));
  }
}

export function scanPython(unit: Unit, names = new Names()): void {
  for (const node of unit.nodes(["import_statement", "import_from_statement"]))
    readImport(unit.at(node), node, names);

  // In `eval = eval(text)` the call comes first, so a name is bound once its statement has been passed.
  const pending: Node[] = [];
  const settle = (index: number): void => {
    while ((pending.at(-1)?.endIndex ?? Infinity) <= index) bindTargets(pending.pop() as Node, names);
    names.moveTo(index);
  };
  for (const node of unit.nodes(["call", "exec_statement", ...SCOPES, ...BINDERS])) {
    settle(node.startIndex);
    if (node.type === "call") checkCall(unit, node, names);
    else if (node.type === "exec_statement")
      unit.at(node).error("dynamic_code", "exec runs a string as code.");
    else if (node.type === "for_statement") bindTargets(node, names);
    else if (SCOPES.includes(node.type)) enterScope(node, names);
    else pending.push(node);
  }
  settle(Number.MAX_SAFE_INTEGER);
}
