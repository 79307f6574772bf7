import { Option, type Command } from "commander";
import { UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { collect } from "../flag-values";

const ACTIONS = { read: "reading", write: "writing", list: "listing", exec: "running" };

export function addPolicyCommands(program: Command): void {
  const policy = program.command("policy").description("Check, explain and learn policies");
  policy
    .command("check")
    .description("Validate a policy file; exit 2 with the line and cause of each fault")
    .argument("<file>", "the policy's YAML file")
    .option("--json", "print the policy as it was understood")
    .action(check);

  const explain = policy
    .command("explain")
    .description("Say which rule decides a path or a host, or with no target, all that a job here can see")
    .argument("[target...]", "a path, host, host:port, URL, address or unix:PATH")
    .option(
      "--policy <file|name>",
      "a file, a policy in the console, or a preset (default: the policy named default)",
    )
    .option("--scratch <dir>", "the job's scratch folder (default: the current folder)")
    .option("--analysis-id <id>", "apply this analysis's exceptions too")
    .option("--offline", "use no console");
  for (const [action, doing] of Object.entries(ACTIONS)) {
    const others = Object.keys(ACTIONS).filter((other) => other !== action);
    explain.addOption(new Option(`--${action}`, `ask only about ${doing} a path`).conflicts(others));
  }
  explain.option("--json", "print the answers as JSON").action(async (targets, flags) => {
    const { explainTargets } = await import("../policy/explain");
    process.stdout.write(await explainTargets(targets, flags));
  });

  policy
    .command("suggest")
    .description("Print the least policy that lets observed runs pass")
    .argument("[file...]", "what run --profile or --audit-log wrote, or bundles; - is standard input")
    .addOption(
      new Option("--analysis-id <id>", "learn from this analysis's runs in the console").conflicts("run"),
    )
    .option("--run <id>", "learn from this run in the console")
    .option("--grant <kind:target>", "allow an attempt that was denied; repeatable", collect)
    .option("--json", "print the policy and what was left out as JSON")
    .action(async (files, flags) => {
      const { suggestPolicy } = await import("../policy/suggest");
      process.stdout.write(await suggestPolicy(files, flags));
    });
}

async function check(file: string, { json }: { json?: boolean }): Promise<void> {
  const { readPolicyFile } = await import("@/collectors/plan/policy-file");
  try {
    const { document, yaml } = readPolicyFile(file);
    const { policyWarnings } = await import("@/lib/policy/lint/warnings");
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
