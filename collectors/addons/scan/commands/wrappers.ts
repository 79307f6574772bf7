import { basename } from "node:path";
import { byName } from "../site";

interface Wrapper {
  /** Its options that take the next word as their value. */
  valued?: RegExp;
  /** How many words of its own come before the command. */
  operands?: number;
  /** The word that makes it a wrapper, as in `uv run`. */
  verb?: string;
  /** The options with which the wrapper runs no command at all. */
  inert?: RegExp;
}

const WRAPPERS = byName<Wrapper>({
  "sudo doas pkexec": { valued: /^(?:-[A-Za-z]*[ugCDhpRrTtU]|--(?:user|group|chdir))$/ },
  env: { valued: /^(?:-[uC]|--unset|--chdir)$/ },
  command: { inert: /^-p?[vV]/ },
  "builtin nohup setsid busybox unbuffer": {},
  exec: { valued: /^-a$/ },
  time: { valued: /^-[fo]$/ },
  "nice ionice stdbuf": { valued: /^-[ncioe]$/ },
  timeout: { valued: /^(?:-[sk]|--signal|--kill-after)$/, operands: 1 },
  "chroot taskset flock": { valued: /^-[wE]$/, operands: 1 },
  xargs: { valued: /^-[aIdELnPs]$/ },
  "uv poetry pipenv pdm hatch conda mamba micromamba": {
    verb: "run",
    valued: /^(?:-[np]|--(?:name|prefix|with|python|project|extra|group|env-file|with-requirements))$/,
  },
});

/** The command that this one runs for its caller, as `env` and `sudo` do. Undefined if it is no wrapper. */
export function wrappedCommand([program = "", ...args]: string[]): string[] | undefined {
  const wrapper = WRAPPERS.get(basename(program));
  if (!wrapper || (wrapper.verb && args[0] !== wrapper.verb)) return undefined;
  let operands = wrapper.operands ?? 0;
  for (let at = wrapper.verb ? 1 : 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (wrapper.inert?.test(word)) return [];
    if (word === "-c" && basename(program) === "flock") return ["sh", ...args.slice(at)];
    if (word.startsWith("--split-string") || (word === "-S" && basename(program) === "env")) {
      return args
        .slice(at)
        .join(" ")
        .replace(/^\S+?[= ]/, "")
        .split(/\s+/);
    }
    if (wrapper.valued?.test(word)) at++;
    else if (word.startsWith("-") || /^\w+=/.test(word)) continue;
    else if (operands-- <= 0) return args.slice(at);
  }
  return [];
}

/** The command that is left once every wrapper is taken off. */
export function innermostCommand(argv: string[]): string[] {
  const inner = wrappedCommand(argv);
  return inner ? innermostCommand(inner) : argv;
}
