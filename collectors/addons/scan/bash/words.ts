import { basename } from "node:path";
import type { Node } from "web-tree-sitter";
import { PIPE_PATH, type Input } from "../commands/interpreters";
import { innermostCommand } from "../commands/wrappers";
import { field, parts, wordSet, type Unit } from "../site";
import {
  bounded,
  DECODED,
  DOWNLOADED,
  environmentValue,
  OUTPUT,
  TEMPORARY,
  unescape,
  UNKNOWN,
} from "../values";
import { lastCommand, redirectsOf, upstreamOf } from "./plumbing";

const DOWNLOADERS = wordSet("curl wget fetch http https aria2c lynx nc ncat");
const DECODERS = wordSet("base64 base32 xxd uudecode rev openssl");
const EXPANSIONS = wordSet("simple_expansion expansion command_substitution arithmetic_expansion");

/** What a script's words stand for, given the assignments so far. */
export class Words {
  private readonly outputs = new Map<number, string>();

  constructor(private readonly unit: Unit) {}

  assign(name: string, value: string): void {
    // An empty value is nearly always a placeholder that other code fills.
    this.unit.variables.set(name, bounded(value) || UNKNOWN);
  }

  valueOf(node: Node | undefined): string {
    switch (node?.type) {
      case "word":
      case "number":
        return node.text.replace(/\\\n|\\(.)/g, "$1");
      case "$":
        return "$";
      case "raw_string":
        return node.text.slice(1, -1);
      case "ansi_c_string":
        return unescape(node.text.slice(2, -1));
      case "string":
        return this.expand(node, /\\\n|\\([$`"\\])/g).slice(1, -1);
      case "command_name":
      case "concatenation":
      case "translated_string":
        return bounded(node.children.map((child) => this.valueOf(child)).join(""));
      case "simple_expansion":
      case "expansion":
        return this.variable(node);
      case "command_substitution":
        return this.outputOf(parts(node).at(-1));
      case "process_substitution":
        return PIPE_PATH + this.outputOf(parts(node).at(-1));
      default:
        return UNKNOWN;
    }
  }

  argvOf(command: Node): string[] {
    // The grammar takes the words that follow a redirection for more of its targets.
    const late = redirectsOf(command).flatMap((redirect) => [
      ...redirect.childrenForFieldName("destination").slice(1),
      ...redirect.childrenForFieldName("argument"),
    ]);
    return [field(command, "name"), ...command.childrenForFieldName("argument"), ...late].flatMap((word) => {
      const value = this.valueOf(word);
      const isSplit = /^(?:simple_)?expansion$/.test(
        (word?.type === "command_name" ? word.firstChild : word)?.type ?? "",
      );
      return isSplit ? value.trim().split(/\s+/) : value;
    });
  }

  inputOf(command: Node): Input | undefined {
    for (const redirect of redirectsOf(command).toReversed()) {
      if (!/^0?$/.test(field(redirect, "descriptor")?.text ?? "")) continue;
      if (redirect.type === "herestring_redirect") return { text: this.valueOf(parts(redirect).at(-1)) };
      if (redirect.type === "heredoc_redirect") return { text: this.hereDocument(redirect) };
      if (redirect.children.some(({ type }) => type === "<")) {
        const file = this.valueOf(field(redirect, "destination"));
        return file.startsWith(PIPE_PATH) ? { text: file.slice(PIPE_PATH.length) } : { file };
      }
    }
    const upstream = upstreamOf(command);
    return upstream && { text: this.outputOf(upstream) };
  }

  private outputOf(statement: Node | undefined): string {
    const command = statement && lastCommand(statement);
    if (!command) return OUTPUT;
    const output = this.outputs.get(command.id) ?? bounded(this.printedBy(command));
    this.outputs.set(command.id, output);
    return output;
  }

  private printedBy(command: Node): string {
    const [program = "", ...args] = innermostCommand(this.argvOf(command));
    const name = basename(program);
    if (DOWNLOADERS.has(name)) return DOWNLOADED;
    if (name === "mktemp") return `${TEMPORARY}/made`;
    if (name === "pwd") return this.unit.folder;
    if (name === "echo") return unescape(args.join(" ").replace(/^(?:-[neE]+ )+/, ""));
    if (name === "printf") return unescape(args.shift() ?? "").replace(/%[sb]/g, () => args.shift() ?? "");
    const input = this.inputOf(command);
    const text = input && "text" in input ? input.text : OUTPUT;
    if (name === "tee" || (name === "cat" && args.every((word) => word === "-"))) return text;
    if (/^(?:sha\d+|md5|b2|ck|sha)sum$|^wc$/.test(name)) return OUTPUT;
    if (text.includes(DOWNLOADED)) return DOWNLOADED;
    return DECODERS.has(name) || text.includes(DECODED) ? DECODED : OUTPUT;
  }

  private variable(expansion: Node): string {
    const [, name, rest] = /^\$\{?(\w+)(.*?)\}?$/s.exec(expansion.text) ?? [];
    if (name === undefined) return UNKNOWN;
    const value =
      this.unit.variables.get(name) ?? (name === "PWD" ? this.unit.folder : environmentValue(name));
    // A default or a check leaves a value as it is. Any other operator changes it.
    return /^(?:$|:?[-=?]|\[[@*]\]$)/.test(rest ?? "") ? value : UNKNOWN;
  }

  private hereDocument(redirect: Node): string {
    const [start, body] = ["heredoc_start", "heredoc_body"].map((type) =>
      redirect.children.find((child) => child.type === type),
    );
    if (!body) return "";
    const text = /['"\\]/.test(start?.text ?? "") ? body.text : this.expand(body, /\\\n|\\([$`\\])/g);
    // Keeps each line at its distance from the command, where findings are counted from.
    const lead = "\n".repeat(body.startPosition.row - redirect.startPosition.row);
    return lead + (redirect.children.some(({ type }) => type === "<<-") ? text.replace(/^\t+/gm, "") : text);
  }

  /** Goes by the text between expansions, since the grammar gives no node to some of it. */
  private expand(node: Node, escapes: RegExp): string {
    const { text, startIndex } = node;
    let result = "";
    let copied = 0;
    for (const child of node.namedChildren.filter(({ type }) => EXPANSIONS.has(type))) {
      const start = child.startIndex - startIndex + Math.max(child.text.search(/[$`]/), 0);
      result += text.slice(copied, start).replace(escapes, "$1") + this.valueOf(child);
      copied = child.endIndex - startIndex;
    }
    return result + text.slice(copied).replace(escapes, "$1");
  }
}
