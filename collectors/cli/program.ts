import { Command, CommanderError } from "commander";
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { tell } from "@/lib/node/system/output";
import { VERSION } from "@/lib/node/system/version";
import { recordBadUsage } from "./commands/run";

/** Runs the command line with these commands, and turns any failure into a message and a status. */
export function runProgram(commands: ((program: Command) => void)[]): void {
  const program = new Command("sandbox-audit")
    .description("Contain a job, record what it tries, and have a person judge it.")
    .version(VERSION)
    .enablePositionalOptions()
    .exitOverride();
  for (const addTo of commands) addTo(program);

  const isRun = process.argv[2] === "run" || process.argv.slice(2, 4).join(" ") === "env exec";
  program.parseAsync().catch(async (error: unknown) => {
    if (!(error instanceof CommanderError)) messageOf(error).split("\n").forEach(tell);
    else if (error.exitCode === 0) process.exit(0);
    else if (isRun)
      await recordBadUsage(process.argv, error.message).catch((cause) => tell(messageOf(cause)));
    // `run` keeps low statuses for the job, so its own failures need a status apart.
    process.exit(isRun ? EXIT.collectorFailed : EXIT.badUsage);
  });
}
