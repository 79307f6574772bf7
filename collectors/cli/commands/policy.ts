import type { Command } from "commander";
import { UserError } from "../../errors";
import { EXIT } from "../../exit-status";

export function addPolicyCommands(program: Command): void {
  program
    .command("policy")
    .description("Work with policy files")
    .command("check")
    .description("Validate a policy file; exit 2 with the line and cause of each fault")
    .argument("<file>", "the policy's YAML file")
    .option("--json", "print the policy as it was understood")
    .action(check);
}

async function check(file: string, { json }: { json?: boolean }): Promise<void> {
  const { readPolicyFile } = await import("../../policy-file");
  try {
    const { document, yaml } = readPolicyFile(file);
    const { policyWarnings } = await import("@/lib/policy/warnings");
    for (const { line, message } of policyWarnings(yaml)) {
      process.stderr.write(`${file}:${line}: warning: ${message}\n`);
    }
    process.stdout.write(json ? `${JSON.stringify(document, null, 2)}\n` : `${file} is a valid policy.\n`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // With no prefix, so that editors can jump to `file:line`.
    process.stderr.write(`${error.message}\n`);
    process.exitCode = EXIT.badUsage;
  }
}
