import type { Command } from "commander";

export function addConsolesCommands(program: Command): void {
  const consoles = program
    .command("consoles")
    .description("List and forget the consoles that this machine reports to");
  consoles
    .command("list", { isDefault: true })
    .description("Show each console's id and URL, its holds, and what it has yet to get")
    .option("--json", "print them as JSON")
    .action(async (flags) => {
      process.stdout.write((await import("../../delivery/consoles")).listConsoles(flags));
    });
  consoles
    .command("forget")
    .description("End the holds of a console that is gone for good, and set aside what it never got")
    .argument("<console>", "its id or URL")
    .action(async (name) => {
      process.stdout.write((await import("../../delivery/consoles")).forgetConsole(name));
    });
}
