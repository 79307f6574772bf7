import { Command, CommanderError } from "commander";
import { messageOf } from "../errors";
import { EXIT } from "../exit-status";
import { tell } from "../output";
import { VERSION } from "../version";
import { addConsoleCommands } from "./commands/console";
import { addDemoCommand } from "./commands/demo";
import { addDoctorCommand } from "./commands/doctor";
import { addFlushCommand } from "./commands/flush";
import { addPolicyCommands } from "./commands/policy";
import { addRunCommand, recordBadUsage } from "./commands/run";

const program = new Command("sandbox-audit")
  .description("Contain a job, record what it tries, and have a person judge it.")
  .version(VERSION)
  .enablePositionalOptions()
  .exitOverride();

addRunCommand(program);
addDoctorCommand(program);
addConsoleCommands(program);
addDemoCommand(program);
addFlushCommand(program);
addPolicyCommands(program);

const isRun = process.argv[2] === "run";

program.parseAsync().catch(async (error: unknown) => {
  if (!(error instanceof CommanderError)) messageOf(error).split("\n").forEach(tell);
  else if (error.exitCode === 0) process.exit(0);
  else if (isRun) await recordBadUsage(process.argv, error.message).catch((cause) => tell(messageOf(cause)));
  // `run` keeps low statuses for the job, so its own failures need a status apart.
  process.exit(isRun ? EXIT.collectorFailed : EXIT.badUsage);
});
