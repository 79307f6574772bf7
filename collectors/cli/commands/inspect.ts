import type { Command } from "commander";
import { UserError } from "@/lib/node/system/errors";

export function addInspectCommand(program: Command): void {
  program
    .command("inspect")
    .description("Check text for prompt injection, secrets and uploads; exit 1 on a finding")
    .argument("[file]", "the text to check (default: standard input)")
    .option("--json", "print the findings as JSON")
    .option("--policy <file|name>", "says which hosts may be uploaded to (default: the policy named default)")
    .option("--offline", "use no console")
    .action(async (file: string | undefined, flags) => {
      if (file === undefined && process.stdin.isTTY) {
        throw new UserError("Name a file to inspect, or pipe text in. To type it, pass -.");
      }
      const { inspectFile } = await import("../inspect-file");
      const { text, passes } = await inspectFile(file ?? "-", flags);
      process.stdout.write(text);
      process.exitCode = passes ? 0 : 1;
    });
}
