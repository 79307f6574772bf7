import type { Command } from "commander";
import { counted } from "../../counted";
import { UserError } from "../../errors";
import { ownFolders } from "../../folders";

const warn = (message: string): void => void process.stderr.write(`sandbox-audit: ${message}\n`);

export function addFlushCommand(program: Command): void {
  program
    .command("flush")
    .description("Deliver what earlier runs left in the spool; exit 0 once it is empty")
    .option("--from <url>", "also deliver what was spooled for the console's former URL")
    .action(async ({ from }: { from?: string }) => {
      process.exitCode = await flush(from);
      const { describeSetAside } = await import("../../delivery/set-aside");
      const setAside = describeSetAside(ownFolders().spool);
      if (setAside) warn(setAside);
    });
}

async function flush(from: string | undefined): Promise<number> {
  const { parseConsoleUrl, readConsoleConfig } = await import("../../delivery/config");
  const { deliverLeftovers } = await import("../../delivery/leftovers");
  const { listRunFolders } = await import("../../delivery/layout");
  const formerUrl = from === undefined ? undefined : parseConsoleUrl(from, "--from");
  const spoolFolder = ownFolders().spool;

  if (listRunFolders(spoolFolder).length === 0) {
    process.stdout.write("The spool is empty.\n");
    return 0;
  }
  const config = readConsoleConfig();
  if (!config) {
    throw new UserError(
      `${spoolFolder} holds runs, but no console is configured. Set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.`,
    );
  }

  const report = (_kind: string, message: string): void => warn(message);
  const { runs, events, left } = await deliverLeftovers({ config, spoolFolder, formerUrl, report });
  process.stdout.write(
    `Delivered ${counted(events, "event")} of ${counted(runs, "run")} to ${config.url}.\n`,
  );
  for (const { folder, reason } of left) warn(`${folder} was not delivered: ${reason}`);
  return left.length === 0 ? 0 : 1;
}
