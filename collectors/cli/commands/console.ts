import { InvalidArgumentError, type Command } from "commander";
import type { ConsoleOptions } from "@/server/start-console";

export const DATA_DIR_FLAG = [
  "--data-dir <folder>",
  "where the embedded database is kept (default: ~/.local/share/sandbox-audit)",
  notEmpty,
] as const;

export function addConsoleCommands(program: Command): void {
  withConsoleOptions(program.command("serve"))
    .description("Migrate the database and run the console")
    .action(async (options: ConsoleOptions) => {
      // Loaded here, so that `run` never pays for it.
      const { serve } = await import("@/server/serve");
      await serve(options);
    });
  program
    .command("reset-password")
    .description("Print a one-time link with which a user of this machine's console chooses a new password")
    .argument("<email>", "the user's email address")
    .option(...DATA_DIR_FLAG)
    .action(async (email: string, options: { dataDir?: string }) => {
      const { resetPassword } = await import("@/server/reset-password");
      await resetPassword(email, options);
    });
}

export function withConsoleOptions(command: Command): Command {
  return command
    .option("--port <number>", "port to listen on; 0 takes any free one", parsePort, 3000)
    .option("--host <address>", "address to listen on", notEmpty, "127.0.0.1")
    .option(...DATA_DIR_FLAG);
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 to 65535.");
}

// An unset shell variable must not come to mean every address, or the current folder.
export function notEmpty(text: string): string {
  if (text.trim() !== "") return text;
  throw new InvalidArgumentError("It must not be empty.");
}
