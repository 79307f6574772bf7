import { parseObject } from "@/lib/text/json";
import { PYTHON, SHELL } from "./commands/interpreters";
import type { Grammar } from "./site";

export interface Cell {
  number: number;
  /** Undefined for a language that has no grammar here. */
  grammar: Grammar | undefined;
  code: string;
  /** IPython's `!` lines, by their row. Each has a placeholder in `code`. */
  commands: { row: number; text: string }[];
}

const FOREIGN_MAGIC = /^(?:perl|ruby|R|js|javascript|script|cython)$/;
const TEXT_MAGIC = /^(?:writefile|file|html|HTML|markdown|latex|svg|sql)$/;
const ESCAPE = /^(\s*)((?:[\w.]+(?:, *[\w.]+)* *= *)?)(!(?!=)!?|%{1,2}(?=[a-zA-Z]))(.*)$/;
const HELP = /^\s*(?:\?\??[\w.*%]+|[\w.*%]+\?\??)\s*$/;
/** Strings and comments, in which a `!` or a bracket means nothing. */
const INERT = /"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?|#.*/g;

function grammarOf(name: string): Grammar | undefined {
  if (PYTHON.test(name)) return "python";
  if (SHELL.test(name) || /^(?:sx|system|!)$/.test(name)) return "bash";
  return name === "go" ? name : undefined;
}

/** Turns IPython's own syntax into Python, line for line. */
function withoutMagics(source: string): Pick<Cell, "code" | "commands"> {
  const commands: Cell["commands"] = [];
  const bare = source.replace(INERT, (text) => text.replace(/[^\n]/g, " ")).split("\n");
  let depth = 0;
  let continued: Cell["commands"][number] | undefined;
  const lines = source.split("\n").map((line, row) => {
    if (continued?.text.endsWith("\\")) {
      continued.text += `\n${line}`;
      return "";
    }
    const isStatement = depth <= 0 && /[!%?]/.test(bare[row] ?? "") && !bare[row - 1]?.endsWith("\\");
    const [, indent, target, escape, rest = ""] = (isStatement && ESCAPE.exec(line)) || [];
    if (isStatement && HELP.test(line)) return line.replace(/\S.*/, "pass");
    if (escape === undefined) {
      depth += (bare[row]?.match(/[([{]/g)?.length ?? 0) - (bare[row]?.match(/[)\]}]/g)?.length ?? 0);
      return line;
    }
    const [, magic = "", argument = ""] = /^(\w*)\s*(.*)$/.exec(rest) ?? [];
    if (escape === "%" && /^(?:time|timeit|prun)$/.test(magic)) {
      return `${indent}${target}${argument.replace(/^(?:-[nrlsp] ?\w+ +|-\w +)*/, "") || "None"}`;
    }
    continued = { row, text: escape.startsWith("!") ? rest : /^(?:sx|system)$/.test(magic) ? argument : "" };
    if (/^(?:rm|cp|mv)$/.test(magic) && escape === "%") continued.text = rest;
    if (magic === "run" && escape === "%") continued.text = `python ${argument}`;
    if (continued.text) commands.push(continued);
    else continued.text = line;
    return `${indent}${target}None`;
  });
  return { code: lines.join("\n"), commands };
}

function readCell(source: string, number: number, kernel: Grammar | undefined): Cell[] {
  if (kernel !== "python") return [{ number, grammar: kernel, code: source, commands: [] }];
  const [header, magic = "", argument = ""] = /^\s*%%(\w+|!)[ \t]*(\S*).*/.exec(source) ?? [];
  if (TEXT_MAGIC.test(magic)) return [];
  const grammar = grammarOf(magic === "script" ? argument.replace(/.*\//, "") : magic);
  if (header === undefined || !(grammar || FOREIGN_MAGIC.test(magic))) {
    return [{ number, grammar: kernel, ...withoutMagics(source) }];
  }
  return [{ number, grammar, code: header.replace(/.+/g, "") + source.slice(header.length), commands: [] }];
}

interface Notebook {
  cells?: { cell_type?: unknown; source?: unknown }[];
  metadata?: { kernelspec?: { language?: unknown }; language_info?: { name?: unknown } };
}

/** The code cells, or undefined if the text is no notebook of format 4. */
export function readNotebook(text: string): Cell[] | undefined {
  const notebook = parseObject(text) as Notebook | undefined;
  if (!Array.isArray(notebook?.cells)) return undefined;
  const { kernelspec, language_info } = notebook.metadata ?? {};
  const kernel = grammarOf(String(kernelspec?.language ?? language_info?.name ?? "python").toLowerCase());
  const cells: Cell[] = [];
  for (const [at, cell] of notebook.cells.entries()) {
    if (cell?.cell_type === "markdown" || cell?.cell_type === "raw") continue;
    const pieces = [cell?.source].flat();
    if (!pieces.every((piece) => typeof piece === "string")) return undefined;
    cells.push(...readCell(pieces.join("").replace(/\r\n?/g, "\n"), at + 1, kernel));
  }
  return cells;
}
