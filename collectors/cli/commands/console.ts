import type { Command } from "commander";

export function addConsoleCommands(program: Command): void {
  program.command("serve").description("Run the console");
}
