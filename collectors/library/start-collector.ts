import { spawn, type ChildProcess } from "node:child_process";
import { closeSync } from "node:fs";
import { Socket } from "node:net";
import type { Duplex, Readable, Writable } from "node:stream";
import { UserError } from "@/lib/node/system/errors";
import { whyNoFolder } from "@/lib/node/system/why-no-folder";
import { CHANNEL_DESCRIPTOR } from "../cli/channel";
import { unsupportedPlatform } from "../linux/architecture";
import { builtFile } from "../linux/built-files";

export type StdioChoice = "pipe" | "inherit" | "ignore";

export interface Collector {
  channel: Duplex;
  stdin: Writable | null;
  stdout: Readable | null;
  stderr: Readable | null;
  /** How it ended, in words. */
  exited: Promise<string>;
}

type Pipe = { reader: number; writer: number };

/** What Node calls a pipe is a socket, and a job cannot open /dev/stderr if it is one. */
async function pipeMaker(): Promise<(() => Pipe) | undefined> {
  if (unsupportedPlatform()) return undefined;
  return (await import("../linux/spawn").catch(() => undefined))?.makePipe;
}

function exitOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    child.once("exit", (status, signal) => resolve(signal ? `by ${signal}` : `with status ${status}`));
  });
}

/** Each run has a collector of its own, since one needs a whole process: its folder, signals and descriptors. */
export async function startCollector(
  cwd: string,
  env: Record<string, string | undefined>,
  stdio: [StdioChoice, StdioChoice, StdioChoice],
): Promise<Collector> {
  const makePipe = await pipeMaker();
  const fault = whyNoFolder(cwd);
  if (fault) throw new UserError(`The job cannot start in ${cwd}: it ${fault}.`);
  const ours: (Socket | undefined)[] = [];
  const theirs: (StdioChoice | number)[] = [];
  try {
    for (const [descriptor, choice] of stdio.entries()) {
      const pipe = choice === "pipe" ? makePipe?.() : undefined;
      const isInput = descriptor === 0;
      theirs.push(pipe ? (isInput ? pipe.reader : pipe.writer) : choice);
      ours.push(
        pipe &&
          new Socket({ fd: isInput ? pipe.writer : pipe.reader, readable: !isInput, writable: isInput }),
      );
    }
    const child = spawn(process.execPath, [builtFile("hosted.js")], {
      cwd,
      env: { ...env, NODE_OPTIONS: undefined } as unknown as NodeJS.ProcessEnv,
      stdio: [...theirs, "pipe"],
      // In a session of its own the job has no hold on the host's terminal, and Ctrl-C is the host's to handle.
      detached: true,
    });
    if (child.pid === undefined) throw await new Promise((resolve) => child.once("error", resolve));
    return {
      channel: child.stdio[CHANNEL_DESCRIPTOR] as Duplex,
      stdin: ours[0] ?? child.stdin,
      stdout: ours[1] ?? child.stdout,
      stderr: ours[2] ?? child.stderr,
      exited: exitOf(child),
    };
  } catch (error) {
    for (const socket of ours) socket?.destroy();
    throw error;
  } finally {
    for (const end of theirs) if (typeof end === "number") closeSync(end);
  }
}
