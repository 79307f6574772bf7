import type { Node, Tree } from "web-tree-sitter";
import { messageOf } from "@/lib/node/system/errors";
import { repairBash } from "./bash/repair";
import { scanBash } from "./bash/scan-bash";
import { checkCommand } from "./commands/check-command";
import { Excerpts } from "./excerpt";
import type { ScanFinding, ScanLanguage } from "./finding";
import { scanGo } from "./go/scan-go";
import { readNotebook } from "./notebook";
import type { Parse } from "./parsers";
import { checkPatterns } from "./patterns";
import { Names } from "./python/names";
import { scanPython } from "./python/scan-python";
import type { Grammar, Reference, Rules, Site, Span, Unit } from "./site";
import { withPlainLines } from "./source-file";
import { fillUnknown, isKnown } from "./values";

const MAX_CODE_LENGTH = 4 * 1024 * 1024;
const MAX_NESTING = 8;
const MAX_FINDINGS_A_LEVEL = 500;
const TIME_LIMIT_MS = 20_000;
const LANGUAGE_NAMES = { python: "Python", bash: "Bash", go: "Go" };

const spanOf = (text: string, row = 0): Span => ({
  text,
  startPosition: { row },
  endPosition: { row: row + text.split("\n").length - 1 },
});

/** A node's own text may be that of a repaired script. */
function asWritten(span: Span | Node, code: string): Span {
  if (!("startIndex" in span)) return span;
  const { startIndex, endIndex, startPosition, endPosition } = span;
  return { text: code.slice(startIndex, endIndex), startPosition, endPosition };
}

function firstFault(root: Node): Node {
  let node = root;
  for (let inner; (inner = node.children.find((child) => child.hasError || child.isMissing));) node = inner;
  return node;
}

/** The scan of one file or one command line, with all the code that is nested in it. */
export class FileScan {
  readonly references: Reference[] = [];
  /** Whether there was any code to parse, which a bare command line lacks. */
  hasParsed = false;
  private readonly found = new Map<string, ScanFinding>();
  private readonly counts = { error: 0, warning: 0 };
  private readonly deadline: number;
  private excerpts = new Excerpts("");
  private variables = new Map<string, string>();
  private cell: number | undefined;

  constructor(
    private readonly parse: Parse,
    private readonly rules: Rules,
    /** Where the code starts. */
    private readonly folder: string,
    private readonly timeLimitMs = TIME_LIMIT_MS,
  ) {
    this.deadline = performance.now() + timeLimitMs;
  }

  get findings(): ScanFinding[] {
    return [...this.found.values()].sort((a, b) => (a.cell ?? 0) - (b.cell ?? 0) || a.line - b.line);
  }

  file(written: string, language: ScanLanguage): this {
    const text = withPlainLines(written.replace(/^\uFEFF/, ""), language);
    this.excerpts = new Excerpts(text);
    if (language !== "notebook" && text.includes("\r") && !text.includes("\n")) {
      this.add([spanOf("")], "syntax_error", "error", "The lines end in carriage returns alone.");
    }
    return this.guard(() =>
      language === "notebook" ? this.notebook(text) : this.code(language, text, [], this.folder),
    );
  }

  command(argv: string[]): this {
    const text = argv.join(" ");
    this.excerpts = new Excerpts(text);
    return this.guard(() => checkCommand(this.site([spanOf(text)], this.folder), argv));
  }

  /** Whatever goes wrong, the code does not pass. */
  private guard(work: () => void): this {
    try {
      work();
    } catch (error) {
      const isTooDeep = error instanceof RangeError;
      const cause = this.isLate()
        ? `it took over ${this.timeLimitMs / 1000} s`
        : isTooDeep
          ? "it is nested too deeply"
          : messageOf(error);
      this.add([spanOf("")], "not_scanned", "error", `The code was not scanned to its end: ${cause}.`);
    }
    return this;
  }

  private readonly isLate = (): boolean => performance.now() >= this.deadline;

  private notebook(text: string): void {
    const cells = readNotebook(text);
    if (!cells)
      return this.add([spanOf("")], "syntax_error", "error", "This is not a Jupyter notebook of format 4.");
    const names = new Names();
    for (const { number, grammar, code, commands } of cells) {
      this.cell = number;
      this.excerpts = new Excerpts([code, ...commands.map((each) => each.text)].join("\n"));
      if (grammar) this.code(grammar, code, [], this.folder, names);
      else this.add([spanOf("")], "not_scanned", "error", "The cell is not Python, Bash or Go.");
      for (const { row, text: command } of commands) {
        // IPython puts in the value of each `{expression}`.
        const filled = command.replace(/(?<![${])\{[\w.]+\}/g, "$${unknown}");
        this.code("bash", filled, [spanOf(command, row)], this.folder);
      }
    }
  }

  /** `holders` are the spans that hold this code as a value, innermost first. */
  private code(grammar: Grammar, value: string, holders: Span[], folder: string, names?: Names): void {
    if (value.length > MAX_CODE_LENGTH) throw new Error("it is over 4 MB");
    if (holders.length > MAX_NESTING) throw new RangeError();
    const code = fillUnknown(value, grammar === "bash" ? "${unknown}" : "unknown");
    const tree = this.bestTree(grammar, code);
    this.hasParsed = true;
    const inherited = this.variables;
    this.variables = new Map(inherited);
    try {
      const unit: Unit = {
        root: tree.rootNode,
        folder,
        variables: this.variables,
        nodes: (types) => this.inTime(tree.rootNode.descendantsOfType(types)),
        at: (span) => this.site([asWritten(span, code), ...holders], unit.folder),
      };
      // Code with unknown parts has been reported as such, and need not parse without them.
      if (unit.root.hasError && (holders.length === 0 || isKnown(value))) {
        const { row } = firstFault(unit.root).startPosition;
        const reason = `This does not parse as ${LANGUAGE_NAMES[grammar]}, so the scan may have missed something.`;
        unit.at(spanOf(code.split("\n")[row] ?? "", row)).error("syntax_error", reason);
      }
      if (grammar === "python") scanPython(unit, names);
      else (grammar === "bash" ? scanBash : scanGo)(unit);
      const timeLeft = Math.max(1, Math.ceil(this.deadline - performance.now()) + 1);
      checkPatterns(unit, code, this.rules.policy.blocked_patterns, timeLeft);
    } finally {
      this.variables = inherited;
      tree.delete();
    }
  }

  private bestTree(grammar: Grammar, code: string): Tree {
    const tree = this.parse(grammar, `${code}\n`, this.isLate);
    if (!tree) throw new Error("the parser gave up");
    if (grammar !== "bash" || !tree.rootNode.hasError) return tree;
    const repaired = this.parse(grammar, `${repairBash(code)}\n`, this.isLate);
    const [best, other] = repaired?.rootNode.hasError === false ? [repaired, tree] : [tree, repaired];
    other?.delete();
    return best;
  }

  private *inTime(nodes: Node[]): Iterable<Node> {
    for (const node of nodes) {
      if (this.isLate()) throw new Error("late");
      yield node;
    }
  }

  private site(spans: Span[], folder: string): Site {
    return {
      rules: this.rules,
      folder,
      error: (type, reason) => this.add(spans, type, "error", reason),
      warn: (type, reason) => this.add(spans, type, "warning", reason),
      scan: (grammar, code) => {
        if (fillUnknown(code, "").trim() !== "") this.code(grammar, code, spans, folder);
      },
      refer: (reference) => void this.references.push(reference),
    };
  }

  private add(spans: Span[], type: ScanFinding["type"], level: ScanFinding["level"], reason: string): void {
    // Nested code counts from where its holder starts, and never leaves it.
    const row = spans.reduce(
      (inner, { startPosition, endPosition }) => Math.min(startPosition.row + inner, endPosition.row),
      0,
    );
    const key = `${this.cell} ${row} ${type} ${reason}`;
    if (this.found.has(key) || (this.counts[level]++ >= MAX_FINDINGS_A_LEVEL && type !== "not_scanned"))
      return;
    const excerpt = this.excerpts.of(spans.map(({ text }) => text));
    this.found.set(key, {
      type,
      level,
      line: row + 1,
      ...(this.cell && { cell: this.cell }),
      excerpt,
      reason,
    });
  }
}
