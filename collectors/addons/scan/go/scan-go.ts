import type { Node } from "web-tree-sitter";
import { checkFunction, checkModule } from "../blocked";
import { enclosing, field, parts, type Unit } from "../site";
import { bounded, environmentValue, TEMPORARY, unescape, UNKNOWN } from "../values";
import { RULES } from "./calls";
import { Imports, shortName } from "./imports";
import { Scopes } from "./scopes";

const SPECS = ["const_spec", "var_spec"];
const BINDERS = [
  ...SPECS,
  "short_var_declaration",
  "assignment_statement",
  "range_clause",
  "parameter_declaration",
  "variadic_parameter_declaration",
];
const MAX_ITEMS = 1000;

/** What an expression may be: functions with these full names, or strings. A slice has several. */
interface Meaning {
  names: string[];
  values: string[];
}

const text = (value: string): Meaning => ({ names: [], values: [bounded(value)] });

class GoScan {
  private readonly imports = new Imports();
  private readonly scopes = new Scopes<Meaning>();

  constructor(private readonly unit: Unit) {}

  run(): void {
    const { unit } = this;
    for (const node of unit.nodes(["import_spec"])) this.readImport(node);
    // What a package declares is also known above its declaration.
    for (const spec of unit.nodes(SPECS)) if (!enclosing(spec, ["block"])) this.bind(spec);
    for (const node of unit.nodes(["call_expression", "composite_literal", "for_statement", ...BINDERS])) {
      if (node.type === "for_statement") this.checkLoop(node);
      else if (BINDERS.includes(node.type)) this.bind(node);
      else this.checkCall(node);
    }
  }

  private readImport(node: Node): void {
    const path = this.textOf(field(node, "path"));
    this.imports.add(path, field(node, "name")?.text);
    checkModule(this.unit.at(node), path, "/");
  }

  private bind(node: Node): void {
    const targets = field(node, "left") ? parts(field(node, "left")) : node.childrenForFieldName("name");
    const isPlain = node.type !== "range_clause" && (field(node, "operator")?.type ?? "=") === "=";
    const values = isPlain ? parts(field(node, "right") ?? field(node, "value")) : [];
    targets
      .filter(({ isNamed }) => isNamed)
      .forEach((target, at) => this.scopes.bind(node, target, this.of(values[at])));
  }

  private textOf(node: Node | undefined): string {
    return this.of(node).values[0] ?? UNKNOWN;
  }

  private of(node: Node | undefined): Meaning {
    switch (node?.type) {
      case "identifier":
      case "type_identifier":
        return this.scopes.find(node) ?? { names: this.imports.namesOf(".", node.text), values: [UNKNOWN] };
      case "selector_expression":
      case "qualified_type": {
        const [owner, member] = parts(node);
        const isPackage = owner && member && !this.scopes.find(owner);
        return { names: isPackage ? this.imports.namesOf(owner.text, member.text) : [], values: [UNKNOWN] };
      }
      case "interpreted_string_literal":
        return text(unescape(node.text.slice(1, -1)));
      case "raw_string_literal":
        // Go drops the carriage returns in a raw string.
        return text(node.text.slice(1, -1).replaceAll("\r", ""));
      case "parenthesized_expression":
      case "variadic_argument":
      case "literal_element":
        return this.of(parts(node)[0]);
      case "binary_expression":
        return text(this.textOf(field(node, "left")) + this.textOf(field(node, "right")));
      case "composite_literal":
        return {
          names: [],
          values: parts(field(node, "body"))
            .slice(0, MAX_ITEMS)
            .map((item) => this.textOf(item)),
        };
      case "call_expression":
        return text(this.resultOf(node));
      default:
        return text(UNKNOWN);
    }
  }

  private namesCalled(call: Node | undefined): string[] {
    return this.of(field(call, "function") ?? field(call, "type")).names;
  }

  private resultOf(call: Node): string {
    const names = this.namesCalled(call);
    const is = (...wanted: string[]): boolean => wanted.some((name) => names.includes(name));
    const args = (): string[] => parts(field(call, "arguments")).map((each) => this.textOf(each));
    if (is("path/filepath.Join", "path.Join")) return args().join("/");
    if (is("os.Getenv")) return environmentValue(args()[0] ?? "");
    if (is("os.UserHomeDir")) return "~";
    if (is("os.MkdirTemp", "os.TempDir", "io/ioutil.TempDir")) return `${TEMPORARY}/made`;
    if (!is("fmt.Sprintf")) return UNKNOWN;
    const [format = UNKNOWN, ...rest] = args();
    return format.replace(/%[a-z]/g, () => rest.shift() ?? UNKNOWN);
  }

  private checkCall(node: Node): void {
    const site = this.unit.at(node);
    const args = parts(field(node, "arguments"));
    const apply = (full: string, given: Node[]): void => {
      const name = shortName(full);
      checkFunction(site, [full, name]);
      const rule = RULES.get(full);
      rule?.(site, {
        name,
        values: given.flatMap((each) => this.of(each).values),
        sources: given.map((each) => each.text),
      });
    };
    for (const full of this.namesCalled(node)) apply(full, args);
    // A function that is handed to another will be called there.
    for (const handed of args.filter(({ type }) => type === "selector_expression" || type === "identifier")) {
      for (const full of this.of(handed).names) apply(full, []);
    }
  }

  private checkLoop(loop: Node): void {
    const [body, ...more] = parts(loop);
    const statements = body?.type === "block" && more.length === 0 ? parts(parts(body)[0]) : [];
    const calls = (statement: Node, member: RegExp): boolean =>
      this.namesCalled(parts(field(statement, "right") ?? statement)[0]).some((name) => member.test(name));
    const spawns = (statement: Node): boolean =>
      statement.type === "go_statement" ||
      statement.text.endsWith(".Start()") ||
      calls(statement, /\.(?:ForkExec|StartProcess)$/);
    const neverWaits = statements.every((each) => spawns(each) || calls(each, /\.Command(?:Context)?$/));
    if (neverWaits && statements.some(spawns) && !statements.some((each) => each.text.includes("<-"))) {
      this.unit.at(loop).error("fork_bomb", "The loop starts work without end, and waits for none of it.");
    }
  }
}

export function scanGo(unit: Unit): void {
  new GoScan(unit).run();
}
