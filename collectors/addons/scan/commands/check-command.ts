import { basename } from "node:path";
import { checkFunction } from "../blocked";
import { locate } from "../paths";
import type { Site } from "../site";
import { isKnown, UNKNOWN } from "../values";
import { checkCode, checkInterpreter, SHELL, type Input } from "./interpreters";
import { checkProgram } from "./programs";
import { innermostCommand, wrappedCommand } from "./wrappers";

/** Judges a program with its arguments, whether a shell, Python, Go or `run` starts it. */
export function checkCommand(site: Site, argv: string[], stdin?: Input): void {
  const [program, ...args] = argv;
  if (program === undefined) return;
  const name = basename(program);
  checkFunction(site, [name, program]);
  checkProgram(site, name, args);

  const inner = wrappedCommand(argv);
  if (inner && name === "xargs") {
    // Its input becomes the command's last arguments.
    const words = stdin && "text" in stdin ? stdin.text.trim().split(/\s+/) : [UNKNOWN];
    if (inner.length > 0) checkCommand(site, [...inner, ...words]);
  } else if (inner) {
    const opensShell = inner.length === 0 && name === "sudo" && args.some((word) => /^-\w*[si]$/.test(word));
    checkCommand(site, opensShell ? ["sh"] : inner, stdin);
  } else if (name === "su" || name === "runuser") {
    const at = args.findIndex((word) => /^(?:-\w*c|--command)$/.test(word));
    if (at >= 0) checkCode(site, name, args[at + 1] ?? UNKNOWN, "bash");
  } else if (name === "find") {
    const at = args.findIndex((word) => /^-exec(?:dir)?$/.test(word));
    if (at >= 0) checkCommand(site, args.slice(at + 1));
  } else if (checkInterpreter(site, name, args, stdin) || !isKnown(name)) return;
  else if (program.includes("/") || name.endsWith(".py"))
    site.refer({ to: "script", path: locate(site, program) });
  else site.refer({ to: "program", name });
}

export function startsShell(argv: string[]): boolean {
  const [program = "", ...args] = innermostCommand(argv);
  const runsScript = args.length > 0 && !args.some((word) => /^-[a-zA-Z]*[cis]/.test(word));
  return SHELL.test(basename(program)) && !runsScript;
}
