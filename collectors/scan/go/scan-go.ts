import { basename } from "node:path";
import type { Node } from "web-tree-sitter";
import { checkFunction, checkModule } from "../blocked";
import { field, parts, type Unit } from "../site";
import { bounded, environmentValue, TEMPORARY, unescape, UNKNOWN } from "../values";
import { RULES } from "./calls";

const BINDERS = ["const_spec", "var_spec", "short_var_declaration", "assignment_statement", "range_clause"];
const FUNCTIONS = ["function_declaration", "method_declaration"];
const MAX_ITEMS = 1000;

/** What an expression may be: functions with these full names, or strings. A slice has several. */
interface Meaning {
  names: string[];
  values: string[];
}

const text = (value: string): Meaning => ({ names: [], values: [bounded(value)] });

class GoScan {
  private readonly packages = new Map<string, string>();
  private readonly dotImports: string[] = [];
  private readonly globals = new Map<string, Meaning>();
  private locals = new Map<string, Meaning>();

  constructor(private readonly unit: Unit) {}

  run(): void {
    const { unit } = this;
    for (const node of unit.nodes(["import_spec"])) this.readImport(node);
    for (const declaration of parts(unit.root).filter(({ type }) =>
      /^(?:const|var)_declaration$/.test(type),
    )) {
      for (const spec of declaration.descendantsOfType(BINDERS)) this.bind(spec, this.globals);
    }
    const others = ["call_expression", "composite_literal", "for_statement", "parameter_declaration"];
    for (const node of unit.nodes([...others, ...BINDERS, ...FUNCTIONS])) {
      if (FUNCTIONS.includes(node.type)) this.locals = new Map();
      else if (node.type === "for_statement") this.checkLoop(node);
      else if (node.type === "call_expression" || node.type === "composite_literal") this.checkCall(node);
      else this.bind(node, this.locals);
    }
  }

  private readImport(node: Node): void {
    const path = this.textOf(field(node, "path"));
    const name = field(node, "name")?.text ?? basename(path.replace(/[./]v\d+$/, ""));
    if (name === ".") this.dotImports.push(path);
    else this.packages.set(name, path);
    checkModule(this.unit.at(node), path, "/");
  }

  private bind(node: Node, scope: Map<string, Meaning>): void {
    const targets = field(node, "left") ? parts(field(node, "left")) : node.childrenForFieldName("name");
    const isPlain = node.type !== "range_clause" && (field(node, "operator")?.type ?? "=") === "=";
    const values = isPlain ? parts(field(node, "right") ?? field(node, "value")) : [];
    targets.forEach((target, at) => scope.set(target.text, this.of(values[at])));
  }

  private textOf(node: Node | undefined): string {
    return this.of(node).values[0] ?? UNKNOWN;
  }

  private of(node: Node | undefined): Meaning {
    switch (node?.type) {
      case "identifier": {
        const names = this.dotImports.map((path) => `${path}.${node.text}`);
        return this.locals.get(node.text) ?? this.globals.get(node.text) ?? { names, values: [UNKNOWN] };
      }
      case "selector_expression":
      case "qualified_type": {
        const [owner, member] = parts(node);
        const path = this.packages.get(owner?.text ?? "");
        return { names: path ? [`${path}.${member?.text}`] : [], values: [UNKNOWN] };
      }
      case "interpreted_string_literal":
        return text(unescape(node.text.slice(1, -1)));
      case "raw_string_literal":
        return text(node.text.slice(1, -1));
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

  private resultOf(call: Node): string {
    const [name = ""] = this.of(field(call, "function")).names;
    const args = (): string[] => parts(field(call, "arguments")).map((each) => this.textOf(each));
    if (name === "path/filepath.Join" || name === "path.Join") return args().join("/");
    if (name === "os.Getenv") return environmentValue(args()[0] ?? "");
    if (name === "os.UserHomeDir") return "~";
    if (/^(?:os\.MkdirTemp|os\.TempDir|io\/ioutil\.TempDir)$/.test(name)) return `${TEMPORARY}/made`;
    if (name !== "fmt.Sprintf") return UNKNOWN;
    const [format = UNKNOWN, ...rest] = args();
    return format.replace(/%[a-z]/g, () => rest.shift() ?? UNKNOWN);
  }

  private checkCall(node: Node): void {
    const site = this.unit.at(node);
    const args = parts(field(node, "arguments"));
    const apply = (full: string, given: Node[]): void => {
      const name = basename(full);
      checkFunction(site, [full, name]);
      const rule = RULES.get(full);
      rule?.(site, {
        name,
        values: given.flatMap((each) => this.of(each).values),
        sources: given.map((each) => each.text),
      });
    };
    for (const full of this.of(field(node, "function") ?? field(node, "type")).names) apply(full, args);
    // A function that is handed to another will be called there.
    for (const handed of args.filter(({ type }) => type === "selector_expression")) {
      for (const full of this.of(handed).names) apply(full, []);
    }
  }

  private checkLoop(loop: Node): void {
    const [body, ...more] = parts(loop);
    const statements = body?.type === "block" && more.length === 0 ? parts(parts(body)[0]) : [];
    const spawns = (statement: Node): boolean =>
      statement.type === "go_statement" ||
      /\.Start\(\)$|^\w+\.(?:ForkExec|StartProcess)\(/.test(statement.text);
    const neverWaits = statements.every((each) => spawns(each) || /^\w+ :?= \w+\.Command\(/.test(each.text));
    if (neverWaits && statements.some(spawns) && !statements.some((each) => each.text.includes("<-"))) {
      this.unit.at(loop).error("fork_bomb", "The loop starts work without end, and waits for none of it.");
    }
  }
}

export function scanGo(unit: Unit): void {
  new GoScan(unit).run();
}
