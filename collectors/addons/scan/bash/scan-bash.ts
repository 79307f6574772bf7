import { basename } from "node:path";
import type { Node } from "web-tree-sitter";
import { checkCommand } from "../commands/check-command";
import { checkCode, checkSource, PYTHON, SHELL } from "../commands/interpreters";
import { innermostCommand } from "../commands/wrappers";
import { checkWrite, locate } from "../paths";
import { enclosing, field, parts, type Site, type Unit } from "../site";
import { DOWNLOADED, isKnown, OUTPUT, UNKNOWN } from "../values";
import { checkFunctionDefinition, checkLoop } from "./fork-bombs";
import { withInput } from "./plumbing";
import { Words } from "./words";

/** A `cd` inside one of these is not known to last beyond it. */
const OWN_FOLDER = ["subshell", "command_substitution", "function_definition"];

class BashScan {
  private readonly words: Words;
  private readonly folders: { until: number; folder: string }[] = [];
  private readonly downloads = new Set<string>();
  /** An assignment counts only after the commands inside it. */
  private readonly pending: { until: number; name: string; value: string }[] = [];

  constructor(private readonly unit: Unit) {
    this.words = new Words(unit);
  }

  private readonly visitors: Record<string, (node: Node, site: Site) => void> = {
    command: (node) => this.command(node),
    file_redirect: (node) => this.redirect(node),
    variable_assignment: (node) => this.assignment(node),
    for_statement: (node) => {
      const [only, ...others] = node.childrenForFieldName("value");
      this.words.assign(
        field(node, "variable")?.text ?? "",
        others.length > 0 ? UNKNOWN : this.words.valueOf(only),
      );
    },
    function_definition: (node, site) => checkFunctionDefinition(site, node),
    while_statement: (node, site) => checkLoop(site, node),
    c_style_for_statement: (node, site) => checkLoop(site, node),
  };

  run(): void {
    const { unit, folders, pending } = this;
    for (const node of unit.nodes([...new Set([...Object.keys(this.visitors), ...OWN_FOLDER])])) {
      const hasEnded = (last?: { until: number }): boolean =>
        last !== undefined && last.until <= node.startIndex;
      while (hasEnded(folders.at(-1))) unit.folder = folders.pop()?.folder ?? unit.folder;
      for (let last = pending.at(-1); last && hasEnded(last); last = pending.at(-1)) {
        this.words.assign(last.name, last.value);
        pending.pop();
      }
      if (OWN_FOLDER.includes(node.type)) folders.push({ until: node.endIndex, folder: unit.folder });
      this.visitors[node.type]?.(node, unit.at(node));
    }
  }

  private assignment(node: Node): void {
    if (node.parent?.type === "command") return;
    const value = field(node, "value");
    const items = value?.type === "array" ? parts(value) : [value];
    const appends = node.children.some(({ type }) => type === "+=");
    this.pending.push({
      until: node.endIndex,
      name: field(node, "name")?.text ?? "",
      value: appends ? UNKNOWN : items.map((item) => this.words.valueOf(item)).join(" "),
    });
  }

  private command(node: Node): void {
    const { words, unit } = this;
    const argv = words.argvOf(node);
    const stdin = words.inputOf(node);
    const site = unit.at(stdin && "text" in stdin && stdin.text !== OUTPUT ? withInput(node) : node);
    checkCommand(site, argv, stdin);

    const [name = "", ...args] = innermostCommand(argv);
    const operands = args.filter((word) => !/^-./.test(word));
    if (name === DOWNLOADED) checkCode(site, "The shell", name);
    else if (name === "eval") checkCode(site, name, args.join(" "), "bash");
    else if (name === "trap" && operands.length > 1) site.scan("bash", operands[0] ?? "");
    else if (name === "source" || name === ".")
      checkSource(site, "source", { file: args[0] ?? "" }, "bash", stdin);
    else if (name === "cd" || name === "pushd")
      unit.folder = locate(site, (operands[0] ?? "~").replace(/^-$/, UNKNOWN));
    else if (name === "popd") unit.folder = UNKNOWN;
    else if (name === "read") for (const variable of operands) words.assign(variable, UNKNOWN);
    else this.followDownloads(site, name, args);
  }

  private followDownloads(site: Site, program: string, args: string[]): void {
    const name = basename(program);
    if (name === "curl" || name === "wget") {
      const option = name === "curl" ? /^(?:-[a-zA-Z]*o|--output)$/ : /^(?:-[a-zA-Z]*O|--output-document)$/;
      const named = args.find((_, at) => option.test(args[at - 1] ?? ""));
      const file = named ?? basename(args.find((word) => word.includes("://")) ?? UNKNOWN);
      if (isKnown(file) && file !== "-") this.downloads.add(locate(site, file));
    } else if (/^(?:sha\d*sum|gpgv?|cosign|minisign)$/.test(name)) this.downloads.clear();
    const script =
      SHELL.test(name) || PYTHON.test(name) ? args.find((word) => !word.startsWith("-")) : program;
    const isFile = script !== undefined && (script !== program || program.includes("/"));
    if (isFile && this.downloads.has(locate(site, script))) {
      site.warn("download_to_shell", "It runs a file that was downloaded, with no checksum in between.");
    }
  }

  private redirect(node: Node): void {
    const site = this.unit.at(enclosing(node, ["redirected_statement", "command"]) ?? node);
    const target = this.words.valueOf(field(node, "destination"));
    if (/^\/dev\/(?:tcp|udp)\//.test(target)) site.error("raw_socket", "The shell opens a socket directly.");
    else if (node.children.some(({ type }) => type.includes(">"))) checkWrite(site, target);
  }
}

export function scanBash(unit: Unit): void {
  new BashScan(unit).run();
}
