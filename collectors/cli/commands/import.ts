import { Option, type Command } from "commander";
import { IMPORT_FORMATS } from "@/lib/events/imported";
import { collect } from "../flag-values";

export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("Load another tool's events into the console; exit 1 if a line was bad")
    .argument("<file...>", "plain or gzip; - is standard input")
    .option("--analysis-id <id>", "the analysis that the events belong to (required, unless --offline)")
    .addOption(new Option("--format <name>", "default: detected from the content").choices(IMPORT_FORMATS))
    .option(
      "--policy <file|name>",
      "supplies the decisions and severities that the source lacks (default: default)",
    )
    .option("--dry-run", "store the events, but open no review task")
    .option("--observed-only", "the source enforced nothing, so mark no event as blocked")
    .option("--scratch <dir>", "where the job was meant to write, on its own machine")
    .option("--home <dir>", "a home folder beside /root, /home/NAME and /Users/NAME")
    .option("--host <name>", "for a source that names none")
    .option("--label <key=value>", "shown to reviewers, and filterable", collect)
    .option("--json", "print each file's result as a line of JSON")
    .option("--offline", "use no console, and print the events as JSON Lines")
    .action(async (files: string[], flags) => {
      const { importFiles } = await import("../import/import-files");
      process.exitCode = await importFiles(files, flags);
    });
}
