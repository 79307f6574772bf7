import { InvalidArgumentError, type Command } from "commander";

const MAX_SHARDS = 256;

function parseShards(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_SHARDS) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MAX_SHARDS}.`);
}

export function addDistributeCommand(program: Command): void {
  program
    .command("distribute")
    .description("Spread the large tables over the workers of the Citus cluster that DATABASE_URL names")
    .option(
      "--shards <count>",
      "parts of each table, and so the most workers that can share it",
      parseShards,
      32,
    )
    .action(async (options: { shards: number }) => {
      const { distribute } = await import("@/server/distribute");
      await distribute(options);
    });
}
