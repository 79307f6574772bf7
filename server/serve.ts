import { within } from "@/lib/console/base/deadline";
import { log } from "@/lib/console/base/log";
import { UserError } from "@/lib/node/system/errors";
import { DRAIN_MS } from "./listener";
import { startConsole, type ConsoleOptions, type RunningConsole } from "./start-console";

const STOP_MS = DRAIN_MS + 5000;
// A terminal and npm each pass on the same Ctrl-C.
const SAME_SIGNAL_MS = 1000;

export async function serve(options: ConsoleOptions): Promise<never> {
  const running = await startConsole(options);
  const stopped = serveUntilStopped(running);
  const lines = [
    ...running.notices,
    ...(running.setupUrl ? [`Create the first admin with this one-time link: ${running.setupUrl}`] : []),
    `The console is ready at ${running.url}`,
  ];
  log.info({ url: running.url }, "started");
  process.stdout.write(`${lines.join("\n")}\n`);
  return stopped;
}

/** Waits for Ctrl-C or SIGTERM, lets requests finish, and exits. Throws if the console fails first. */
export async function serveUntilStopped(running: RunningConsole): Promise<never> {
  const cause = await Promise.race([nextSignal(), running.failed]);
  log.info({ cause: String(cause) }, "shutting down");
  setTimeout(() => void nextSignal().then(() => abandon("a second signal")), SAME_SIGNAL_MS).unref();
  const stopping = running.stop().then(() => true);
  if (!(await within(STOP_MS, stopping))) abandon("the database did not close");
  if (cause instanceof UserError) throw cause;
  log.info({}, "stopped");
  process.exit(0);
}

function nextSignal(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, resolve);
  });
}

/** Nothing acknowledged is lost: what has not committed rolls back, and its collector sends it again. */
function abandon(cause: string): never {
  log.warn({ cause }, "stopped without waiting");
  process.exit(1);
}
