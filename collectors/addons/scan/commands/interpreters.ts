import { locate } from "../paths";
import type { Grammar, Site } from "../site";
import { DECODED, DOWNLOADED, isKnown, UNKNOWN } from "../values";

export const SHELL = /^(?:ba|da|a|z|k|mk)?sh$/;
export const PYTHON = /^(?:i?python|pypy)[\d.]*t?$/;
const OTHER_INTERPRETER =
  /^(?:node|nodejs|deno|bun|tsx|ruby|perl|php|Rscript|julia|java|lua|fish|t?csh|pwsh)[\d.]*$/;
const STANDARD_INPUT = /^(?:-|\/dev\/stdin|\/dev\/fd\/0)$/;

/** What a command reads: a text, as far as it is known, or a file. */
export type Input = { text: string } | { file: string };

/** Stands for the path that `<(...)` gives, and is followed by what is read from it. */
export const PIPE_PATH = "/dev/fd/\ufdd5";

type Source = Input | { module: string } | "stdin" | "nothing";

function shellSource(args: string[]): Source {
  let flags = "";
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (/^--(?:version|help)$/.test(word)) return "nothing";
    if (/^(?:[-+][a-zA-Z]*[oO]|--rcfile|--init-file)$/.test(word)) at++;
    if (/^-[a-zA-Z]+$/.test(word)) flags += word;
    else if (/^[-+]/.test(word)) continue;
    else if (flags.includes("c")) return { text: word };
    else return flags.includes("s") ? "stdin" : { file: word };
  }
  return flags.includes("c") ? { text: UNKNOWN } : "stdin";
}

function pythonSource(args: string[]): Source {
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    const [, option, attached] = /^-[bBdEiIOPqsSuvx]*([cmWX])(.*)$/s.exec(word) ?? [];
    const value = option && (attached || (args[++at] ?? UNKNOWN));
    if (option === "c") return { text: value ?? "" };
    if (option === "m") return { module: value ?? "" };
    if (/^(?:-VV?|-h|--version|--help)$/.test(word)) return "nothing";
    if (word === "--check-hash-based-pycs") at++;
    if (word === "-" || !word.startsWith("-")) return { file: word };
  }
  return "stdin";
}

/** For text that is about to be run. With no grammar, only where it came from can be judged. */
export function checkCode(site: Site, what: string, code: string, grammar?: Grammar): void {
  if (code.includes(DOWNLOADED))
    site.error("download_to_shell", `${what} runs a download that nobody has seen.`);
  else if (code.includes(DECODED)) site.error("dynamic_code", `${what} runs text that was encoded.`);
  else if (!grammar) return;
  else if (code.includes(UNKNOWN) && code.replaceAll(UNKNOWN, "").trim() === "")
    site.error("dynamic_code", `${what} runs code that is only known at run time.`);
  else if (!isKnown(code)) site.warn("dynamic_code", `${what} runs code that is put together at run time.`);
  if (grammar) site.scan(grammar, code);
}

export function checkSource(
  site: Site,
  what: string,
  source: Source,
  grammar?: Grammar,
  stdin?: Input,
): void {
  if (source === "nothing") return;
  if (source === "stdin" || ("file" in source && STANDARD_INPUT.test(source.file))) {
    if (stdin) checkSource(site, what, stdin, grammar);
    else site.refer({ to: "unscannable", what: `what ${what} reads from standard input` });
  } else if ("text" in source) checkCode(site, what, source.text, grammar);
  else if ("module" in source) site.refer({ to: "module", name: source.module, isRun: true });
  else if (source.file.startsWith(PIPE_PATH))
    checkCode(site, what, source.file.slice(PIPE_PATH.length), grammar);
  else if (grammar) site.refer({ to: "script", path: locate(site, source.file), language: grammar });
}

/** Scans or refers to the code that an interpreter is given. False if `name` is no interpreter. */
export function checkInterpreter(site: Site, name: string, args: string[], stdin?: Input): boolean {
  const operands = args.filter((word) => !word.startsWith("-"));
  if (SHELL.test(name)) checkSource(site, name, shellSource(args), "bash", stdin);
  else if (PYTHON.test(name)) checkSource(site, name, pythonSource(args), "python", stdin);
  else if (OTHER_INTERPRETER.test(name)) {
    site.refer({ to: "unscannable", what: `the code that ${name} runs` });
    if (/^-[ecr]$/.test(args[0] ?? "")) checkCode(site, name, args[1] ?? "");
    else if (args[0] === "-" || args.every((word) => /^-\w?$/.test(word))) {
      if (stdin) checkSource(site, name, stdin);
    } else checkSource(site, name, { file: operands[0] ?? "" }, undefined, stdin);
  } else if (name === "go" && args[0] === "run") {
    const files = operands.filter((word) => word.endsWith(".go"));
    for (const path of files.length > 0 ? files : operands.slice(1, 2)) {
      site.refer({ to: "script", path: locate(site, path), language: "go" });
    }
  } else if (/^(?:jupyter(?:-\w+)?|papermill)$/.test(name)) {
    const path = operands.find((word) => word.endsWith(".ipynb"));
    if (path) site.refer({ to: "script", path: locate(site, path), language: "notebook" });
    return path !== undefined;
  } else return false;
  return true;
}
