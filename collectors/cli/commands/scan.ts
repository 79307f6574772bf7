import { Option, type Command } from "commander";
import { LANGUAGES } from "@/collectors/addons/scan/finding";
import { give } from "./evidence";

export function addScanCommand(program: Command): void {
  program
    .command("scan")
    .description("Check Python, Bash and Go source without running it; exit 1 on an error-level finding")
    .argument("<file...>", "a script, a notebook or a folder; - is standard input")
    .addOption(
      new Option(
        "--language <name>",
        "what it is written in (default: by the #! line, else the name)",
      ).choices(LANGUAGES),
    )
    .option(
      "--policy <file|name>",
      "a file, a policy in the console, or a preset (default: the policy named default)",
    )
    .option("--scratch <dir>", "where the code would start, and may delete (default: the current folder)")
    .option("--offline", "use no console")
    .addOption(
      new Option("--format <format>", "how to print the findings")
        .choices(["text", "json", "sarif"])
        .default("text"),
    )
    .addOption(new Option("--json", "the same as --format json").conflicts("format"))
    .option("--output <file>", "write here instead of to stdout")
    .action(async (files, flags) =>
      give(await (await import("../scan-files")).scanFiles(files, flags), flags.output),
    );
}
