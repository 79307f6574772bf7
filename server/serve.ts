import { startConsole, type ConsoleOptions, type RunningConsole } from "./start-console";

export async function serve(options: ConsoleOptions): Promise<never> {
  const running = await startConsole(options);
  const stopped = serveUntilStopped(running);
  const lines = [
    ...running.notices,
    ...(running.setupUrl ? [`Create the first admin with this one-time link: ${running.setupUrl}`] : []),
    `The console is ready at ${running.url}`,
  ];
  process.stdout.write(`${lines.join("\n")}\n`);
  return stopped;
}

/** Waits for Ctrl-C or SIGTERM, lets requests finish, and exits. Throws if the console fails first. */
export async function serveUntilStopped(running: RunningConsole): Promise<never> {
  const signalled = new Promise<undefined>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => resolve(undefined));
  });
  const failure = await Promise.race([signalled, running.failed]);
  await running.stop();
  if (failure) throw failure;
  process.exit(0);
}
