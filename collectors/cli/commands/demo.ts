import type { Command } from "commander";
import type { ConsoleOptions } from "@/server/start-console";
import { withConsoleOptions } from "./console";

export function addDemoCommand(program: Command): void {
  withConsoleOptions(program.command("demo"))
    .description("Run the console, and three sample jobs under the collector")
    .action(async (options: ConsoleOptions) => {
      const { demo } = await import("@/server/demo");
      await demo(options);
    });
}
