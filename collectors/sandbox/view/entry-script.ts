import { closeSync, openSync, readSync } from "node:fs";
import { basename, resolve } from "node:path";
import { encodeBytes } from "@/collectors/linux/byte-strings";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { sanitiseText } from "@/collectors/recorder/sanitise";
import type { EntryScript } from "@/lib/events/types";
import type { Evaluator } from "@/lib/policy/engine/evaluator";

const MAX_SCRIPT_LENGTH = 64 * 1024;
/** Read beyond the cap, so that a secret which straddles it is still recognised. */
const OVERLAP_BYTES = 4096;
const INTERPRETER =
  /^(python|pypy|node|deno|bun|tsx|(ba|da|z|k)?sh|ruby|perl|php|Rscript|julia|java|lua|go)[\d.]*$/;
/** After one of these the code is on the command line, or is a module, and any file is its input. */
const NO_SCRIPT_FOLLOWS_IN_SHELL = /^-[a-zA-Z]*c$/;
const NO_SCRIPT_FOLLOWS = /^(-[a-zA-Z]*c|-[empr]|--eval|--print)$/;

/** They run the command that follows them. */
const WRAPPER =
  /^(env|time|timeout|nice|ionice|nohup|stdbuf|setsid|xvfb-run|uv|poetry|pipenv|conda|micromamba|npx)$/;
const SCRIPT_NAME = /\.(py|[cm]?[jt]s|(ba|z)?sh|rb|pl|php|[Rr]|jl|java|jar|lua|go)$/;

/**
 * The word of a command that names its script. It goes by the words alone: were it the first that exists,
 * a job could delete its script to have the next run expose an input.
 */
export function scriptOf(command: readonly string[]): string | undefined {
  const [first = ""] = command;
  const searched = WRAPPER.test(basename(first)) ? command : [first];
  const at = searched.findIndex((word) => INTERPRETER.test(basename(word)));
  if (at < 0) return first.includes("/") ? first : undefined;
  const args = command.slice(at + 1);
  const noScript = command[at]?.endsWith("sh") ? NO_SCRIPT_FOLLOWS_IN_SHELL : NO_SCRIPT_FOLLOWS;
  const end = args.findIndex((word) => noScript.test(word));
  const words = args.slice(0, end < 0 ? undefined : end).filter((word) => !word.startsWith("-"));
  // A word after an option may be its value, and `go run` and `deno run` put a verb first.
  const isFirst = words[0] === args[0] && words[0] !== "run";
  return isFirst ? words[0] : (words.find((word) => SCRIPT_NAME.test(word)) ?? words[0]);
}

export function readStart(path: string, most: number): Buffer | undefined {
  try {
    const bytes = Buffer.alloc(most);
    const descriptor = openSync(encodeBytes(path), "r");
    const length = readSync(descriptor, bytes);
    closeSync(descriptor);
    return bytes.subarray(0, length);
  } catch {
    return undefined;
  }
}

/** The script that a command runs. Never a file that the job may not read, nor one with a second name. */
export function readEntryScript(command: readonly string[], evaluator: Evaluator): EntryScript | undefined {
  const word = scriptOf(command);
  const path = word && realPath(resolve(word));
  if (!path || !linkStatus(path)?.isFile() || linkStatus(path)?.nlink !== 1) return undefined;
  if (!evaluator.judge({ kind: "fs_read", op: "read", path, exists: true }).allowed) return undefined;
  const bytes = readStart(path, MAX_SCRIPT_LENGTH + OVERLAP_BYTES);
  if (!bytes || bytes.includes(0)) return undefined;
  const text = sanitiseText(bytes.toString());
  const truncated = text.length > MAX_SCRIPT_LENGTH || bytes.length === MAX_SCRIPT_LENGTH + OVERLAP_BYTES;
  return { path: sanitiseText(path), text: text.slice(0, MAX_SCRIPT_LENGTH), truncated };
}
