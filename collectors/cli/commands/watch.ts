import type { Command } from "commander";
import { collect } from "../flag-values";
import type { WatchFlags } from "../watch-job";

export function addWatchCommand(program: Command): void {
  program
    .command("watch")
    .description(
      "Audit a job that something else started: with the kernel's sensors as root, or else by sampling /proc",
    )
    .option("--pid <n>", "a process, with its descendants")
    .option("--unit <name>", "a systemd unit, with every process in it")
    .option("--slice <name>", "stay running, and audit each unit in a systemd slice as a run of its own")
    .option("--user", "the unit belongs to this user's own systemd")
    .option(
      "--analysis-id <id>",
      "what the run belongs to (default: derived from the job's folder and command)",
    )
    .option("--label <key=value>", "shown to reviewers; repeatable", collect)
    .option(
      "--policy <file|name>",
      "a policy file, a policy in the console, or a preset (default: the policy named default)",
    )
    .option("--scratch <dir>", "where the job may write (default: its current folder, unless / or HOME)")
    .option("--read <path>", "the job may read this too; repeatable", collect)
    .option("--write <path>", "the job may read and write this too; repeatable", collect)
    .option("--enforce", "kill the job at a violation (default, unless the policy's rollout says otherwise)")
    .option("--dry-run", "only record, and never kill the job")
    .option("--audit-log <file>", "write the events here as JSON Lines; with --slice, a folder")
    .option("--result <file>", "write the outcome here as JSON")
    .option("--offline", "use no console, only the policies cached from it")
    .action(async (flags: WatchFlags) => {
      if (flags.slice !== undefined)
        process.exit(await (await import("../watch-slice")).watchSlice(flags.slice, flags));
      process.exit(await (await import("../watch-job")).watchJob(flags));
    });
}
