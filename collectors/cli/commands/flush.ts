import { Option, type Command } from "commander";
import { parseDuration } from "../flag-values";

export function addFlushCommand(program: Command): void {
  program
    .command("flush")
    .description("Deliver what earlier runs left in the spool; exit 0 once it is empty")
    .option("--wait <time>", "keep trying for this long, such as 10m, if the console does not take it")
    .option("--from <url>", "also deliver what was spooled for the console that was at this URL")
    .addOption(new Option("--background").hideHelp())
    .action(async ({ from, wait, background }: { from?: string; wait?: string; background?: boolean }) => {
      const { flush, flushInBackground } = await import("../../delivery/flush");
      if (background) await flushInBackground();
      else process.exitCode = await flush(from, wait === undefined ? 0 : parseDuration("--wait", wait));
    });
}
