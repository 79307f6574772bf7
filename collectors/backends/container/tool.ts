import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { UserError } from "@/lib/node/system/errors";

const COMPLAINT_LINES = 5;

/** Gives what an engine or runtime printed, and throws its complaint. `onLine` takes the output of long work instead. */
export async function runTool(
  [program = "", ...args]: string[],
  onLine?: (line: string) => void,
  signal?: AbortSignal,
): Promise<string> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], cwd: "/", signal });
  const complaint: string[] = [];
  const show = (line: string): void => void (line.trim() && onLine?.(line));
  createInterface(child.stderr).on("line", (line) => {
    show(line);
    if (line.trim() && complaint.push(line) > COMPLAINT_LINES) complaint.shift();
  });
  if (onLine) createInterface(child.stdout).on("line", show);
  const [output, [status]] = await Promise.all([onLine ? "" : text(child.stdout), once(child, "close")]);
  if (status === 0) return output.trim();
  const cause = (onLine ? complaint.at(-1) : complaint.join("\n")) || `status ${status}`;
  throw new UserError(`${basename(program)} ${args.find((arg) => /^[a-z]+$/.test(arg))} failed: ${cause}`);
}
