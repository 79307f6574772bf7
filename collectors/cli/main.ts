import { Command, CommanderError } from "commander";
import { messageOf } from "../errors";
import { EXIT } from "../exit-status";
import { VERSION } from "../version";
import { addConsoleCommands } from "./commands/console";
import { addDemoCommand } from "./commands/demo";
import { addFlushCommand } from "./commands/flush";
import { addPolicyCommands } from "./commands/policy";

const program = new Command("sandbox-audit")
  .description("Contain a job, record what it tries, and have a person judge it.")
  .version(VERSION)
  .enablePositionalOptions()
  .exitOverride();

addConsoleCommands(program);
addDemoCommand(program);
addFlushCommand(program);
addPolicyCommands(program);

// `run` keeps low statuses for the job, so its own failures need a status apart.
const failureStatus = process.argv[2] === "run" ? EXIT.collectorFailed : EXIT.badUsage;

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : failureStatus);
  process.stderr.write(`sandbox-audit: ${messageOf(error)}\n`);
  process.exit(failureStatus);
});
