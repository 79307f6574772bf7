import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";

/** Starts a process in a group of its own, which is killed when the test ends. */
export function startProcess(program: string, args: string[]) {
  const child = spawn(program, args, { detached: true, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const pid = child.pid!;
  const kill = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-pid, "SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  return {
    pid,
    kill,
    exited,
    nextLine: async (): Promise<string> => (await lines.next()).value,
    /** Lets a process that waits for a line go on. */
    proceed: () => child.stdin.write("\n"),
  };
}

/** Starts a Python script, and waits for the first line that it prints. */
export async function startPython(script: string, ...args: string[]) {
  const process = startProcess("python3", ["-uc", script, ...args]);
  return { ...process, firstLine: await process.nextLine() };
}
