import type { Command } from "commander";
import { GateThread } from "@/collectors/sandbox/gate/thread";
import { ISOLATION_CHOICES } from "@/lib/events/isolation-levels";
import { collect } from "../flag-values";
import type { RunFlags } from "../run-flags";

const EXIT_STATUSES = `
Exit status: the job's own, or
  123       stopped by policy, or refused by --verify or a quarantine
  124       timed out
  125       the collector refused or failed
  126, 127  the command cannot be run, or was not found`;

export function addRunCommand(program: Command): void {
  makeRunCommand(program.command("run").description("Run a job in a sandbox, and record what it tries"));
}

/** `defaults` stand for flags that are not given. */
export function makeRunCommand(base: Command, defaults: RunFlags = {}): void {
  base
    .usage("[options] -- COMMAND...")
    .argument("[command...]")
    .passThroughOptions()
    .optionsGroup("The job:")
    .option(
      "--analysis-id <id>",
      "what the run belongs to, and what gets quarantined (default: derived from the folder and command)",
    )
    .option("--label <key=value>", "shown to reviewers; repeatable", collect)
    .option("--scratch <dir>", "where the job may write (default: the current folder)")
    .option("--read <path>", "let the job read this too; repeatable", collect)
    .option("--write <path>", "let the job read and write this too; repeatable", collect)
    .option("--env <name[=value]>", "add a variable to the job's environment; repeatable", collect)
    .optionsGroup("Policy:")
    .option(
      "--policy <file|name>",
      "a policy file, a policy in the console, or a preset (default: the policy named default)",
    )
    .option(
      "--enforce",
      "deny what the policy denies, and stop the job at a violation (default, unless the policy's rollout says otherwise)",
    )
    .option("--dry-run", "only record what the policy would do")
    .option("--fail-closed", "refuse to start if any protection is missing")
    .option("--offline", "use no console, only the policies cached from it")
    .optionsGroup("Isolation:")
    .option("--isolation <level>", `${ISOLATION_CHOICES.join(", ")} (default: auto)`)
    .option("--image <name>", "run in this container image")
    .option("--dockerfile <file>", "run in the image that this builds, with its folder as the context")
    .option("--keep-container", "run in this folder's long-lived container, as `env exec` does")
    .optionsGroup("Limits:")
    .option("--memory <size>", "limit memory, such as 2G")
    .option("--cpu <share>", "limit CPU, such as 150% for one and a half cores")
    .option("--max-tasks <n>", "limit processes and threads together")
    .option("--timeout <time>", "end the job after this long, such as 30s or 10m")
    .optionsGroup("Further checks:")
    .option("--verify", "scan the job's script first, and do not start it on an error")
    .option("--inspect-output", "check what the job prints for prompt injection, secrets and uploads")
    .option("--runtime-hooks", "have Node and Python report and obey the policy's capabilities")
    .option("--snapshot", "snapshot the scratch folder first, and record what the job changed")
    .optionsGroup("Records:")
    .option("--capture-output", "show reviewers the end of what the job printed")
    .option("--no-violations", "leave out the <sandbox_violations> block that ends a run with denials")
    .option("--profile <file>", "write the evidence profile here as JSON")
    .option("--audit-log <file>", "write the events here as JSON Lines")
    .option("--result <file>", "write the outcome here as JSON")
    .addHelpText("after", EXIT_STATUSES)
    .action(async (command: string[], flags: RunFlags) => {
      const gate = new GateThread();
      const { runFromShell } = await import("../run-job");
      process.exit(await runFromShell(command, { ...defaults, ...flags }, gate).finally(() => gate.close()));
    });
}

/** For a command line that was turned down before its flags were read. */
export async function recordBadUsage(argv: string[], message: string): Promise<void> {
  const flags = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  const valueOf = (name: string): string | undefined =>
    flags.includes(name)
      ? flags[flags.indexOf(name) + 1]
      : flags.find((flag) => flag.startsWith(`${name}=`))?.slice(name.length + 1);
  const paths = { result: valueOf("--result"), scratch: valueOf("--scratch") };
  if (paths.result !== undefined) (await import("../run-job")).writeRefusal(paths, message);
}
