import { Option, type Command } from "commander";
import type { Answer } from "../evidence/answer";

const PROFILE = "a profile that run --profile wrote, or a bundle from the console";

export async function give({ text, passes }: Answer, output?: string): Promise<void> {
  if (output === undefined) process.stdout.write(text);
  else new (await import("@/collectors/plan/record-file")).RecordFile(output, "output file").replace(text);
  process.exitCode = passes ? 0 : 1;
}

export function addEvidenceCommands(program: Command): void {
  const evidence = program.command("evidence").description("Verify, compare, judge and show what runs did");
  evidence
    .command("verify")
    .description("Check that a profile or a bundle has not been changed; exit 1 if it has")
    .argument("<file>", PROFILE)
    .option("--key <file>", "the console's public key, which a bundle must be signed with")
    .action(async (file, flags) =>
      give(await (await import("../evidence/verify")).verifyEvidence(file, flags)),
    );

  evidence
    .command("diff")
    .description("Show what one run did that another did not; exit 1 if they differ")
    .argument("<before>", PROFILE)
    .argument("<after>", "the one to compare with it")
    .option("--new-only", "count only what the second run did anew, or was watched less for")
    .option("--json", "print the differences as JSON")
    .action(async (before, after, flags) =>
      give(await (await import("../evidence/diff")).diffEvidence(before, after, flags)),
    );

  evidence
    .command("lint")
    .description("Judge a run by a policy; exit 1 on anything beyond a routine probe")
    .argument("<file>", PROFILE)
    .option(
      "--policy <file|name>",
      "a file, a policy in the console, or a preset (default: the policy named default)",
    )
    .option("--offline", "use no console")
    .addOption(
      new Option("--format <format>", "how to print the findings")
        .choices(["text", "json", "sarif"])
        .default("text"),
    )
    .option("--output <file>", "write here instead of to stdout")
    .action(async (file, flags) =>
      give(await (await import("../evidence/lint")).lintEvidence(file, flags), flags.output),
    );

  evidence
    .command("report")
    .description("Describe a run, for a pull request or a browser")
    .argument("<file>", PROFILE)
    .addOption(
      new Option("--format <format>", "how to print it (default: by --output's name, else markdown)").choices(
        ["markdown", "html"],
      ),
    )
    .option("--output <file>", "write here instead of to stdout")
    .action(async (file, flags) =>
      give(await (await import("../evidence/report")).reportEvidence(file, flags), flags.output),
    );
}
