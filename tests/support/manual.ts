import { readdirSync, readFileSync } from "node:fs";
import { Command } from "commander";
import { ALL_COMMANDS } from "@/collectors/cli/commands/all";

export const PAGES = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith(".md"),
);

export const FENCED_BLOCK = /^```(\w*)\n([^]*?)^```$/gm;

export interface Block {
  language: string;
  text: string;
}

export function blocksOf(page: string): Block[] {
  const blocks = readFileSync(page, "utf8").matchAll(FENCED_BLOCK);
  return [...blocks].map(([, language, text]) => ({ language, text }));
}

/** The commands that do something, by their full names, such as `policy explain`. */
export function cliCommands(): Map<string, Command> {
  const program = new Command().enablePositionalOptions();
  for (const addTo of ALL_COMMANDS) addTo(program);
  const leaves = (command: Command, name = command.name()): [string, Command][] =>
    command.commands.length > 0
      ? command.commands.flatMap((child) => leaves(child, `${name} ${child.name()}`))
      : [[name, command]];
  return new Map(program.commands.flatMap((command) => leaves(command)));
}
