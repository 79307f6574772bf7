import type { Command } from "commander";
import { DATA_DIR_FLAG, notEmpty } from "./console";

type Options = { dataDir?: string };

export function addBackupCommands(program: Command): void {
  const withFile = (name: string): Command =>
    program
      .command(name)
      .argument("<file>", "the backup", notEmpty)
      .option(...DATA_DIR_FLAG);
  withFile("backup")
    .description("Write all of the console's data to one file, also while it runs")
    .action(async (file: string, options: Options) => {
      const { backup } = await import("@/server/backup");
      await backup(file, options);
    });
  withFile("restore")
    .description("Load a backup into an empty database: embedded, or the Postgres that DATABASE_URL names")
    .action(async (file: string, options: Options) => {
      const { restore } = await import("@/server/restore");
      await restore(file, options);
    });
}
