import type { Command } from "commander";

export function addHomesCommands(program: Command): void {
  const homes = program.command("homes").description("List and remove the homes that are kept for jobs");
  homes
    .command("list", { isDefault: true })
    .description("Show each scratch folder's job home, its size and when it was last used")
    .option("--json", "print them as JSON")
    .action(async (flags) => {
      process.stdout.write((await import("@/collectors/sandbox/home/commands")).listHomes(flags));
    });
  homes
    .command("remove")
    .description("Delete job homes, with their caches and whatever jobs saved there")
    .argument("[scratch...]", "the scratch folders whose homes to delete")
    .option("--orphans", "those whose scratch folder no longer exists")
    .option("--all", "all of them")
    .action(async (folders, flags) =>
      (await import("@/collectors/sandbox/home/commands")).removeHomes(folders, flags),
    );
}
