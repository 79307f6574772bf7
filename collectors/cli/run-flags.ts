import { readFileSync } from "node:fs";
import { UserError } from "@/lib/node/system/errors";
import { decodeBytes } from "../linux/byte-strings";
import type { PlainOptions, RunOptions } from "../plan/options";
import { parseLimits } from "../sandbox/limits/flags";
import { COLLECTOR_SECRETS } from "../sandbox/view/environment";
import { parseDuration, splitAssignment } from "./flag-values";
import { parseIsolation } from "./isolation-flags";

export interface RunFlags extends PlainOptions {
  label?: string[];
  policy?: string;
  enforce?: boolean;
  dryRun?: boolean;
  isolation?: string;
  memory?: string;
  cpu?: string;
  maxTasks?: string;
  timeout?: string;
  env?: string[];
  violations?: boolean;
  result?: string;
}

const MAX_ID_LENGTH = 200;
const MAX_LABELS = 50;
const MAX_LABEL_KEY_LENGTH = 100;

export function parseAnalysisId(id: string | undefined): string | undefined {
  if (id === undefined || (id.trim() !== "" && id.length <= MAX_ID_LENGTH && !/^\.\.?$|\p{Cc}/u.test(id)))
    return id;
  throw new UserError(`--analysis-id takes 1 to ${MAX_ID_LENGTH} printable characters, other than . and ..`);
}

export function parseLabels(texts: string[] = []): Record<string, string> {
  if (texts.length > MAX_LABELS) throw new UserError(`--label can be given at most ${MAX_LABELS} times.`);
  const labels = texts.map((text) => {
    const [key, value] = splitAssignment(text);
    if (key === "" || value === undefined) throw new UserError(`--label takes KEY=VALUE, not "${text}".`);
    if (key.length > MAX_LABEL_KEY_LENGTH) {
      throw new UserError(`A --label key can have at most ${MAX_LABEL_KEY_LENGTH} characters.`);
    }
    return [key, value];
  });
  return Object.fromEntries(labels);
}

/** A bare name passes on the collector's own value, if it has one. */
function parseEnvironment(texts: string[] = []): Record<string, string> {
  const variables = texts.flatMap((text) => {
    const [name, given] = splitAssignment(text);
    if (name === "") throw new UserError("--env takes NAME or NAME=VALUE, and the name is missing.");
    if (given === undefined && COLLECTOR_SECRETS.includes(name)) {
      throw new UserError(`--env ${name} would give the job the collector's own token.`);
    }
    const value = given ?? process.env[name];
    return value === undefined ? [] : [[name, value]];
  });
  return Object.fromEntries(variables);
}

/** Node has replaced any bytes that are not UTF-8, and the job must get them as they were. */
export function exactCommand(command: string[]): string[] {
  if (process.platform !== "linux" || !command.some((argument) => argument.includes("\ufffd")))
    return command;
  return decodeBytes(readFileSync("/proc/self/cmdline"))
    .split("\0")
    .slice(-command.length - 1, -1);
}

export function parseRunFlags(command: string[], flags: RunFlags): RunOptions {
  if (!command[0])
    throw new UserError("There is no command to run. Put it after --, as in: run -- python job.py");
  if (flags.enforce && flags.dryRun) throw new UserError("--enforce and --dry-run cannot be used together.");
  return {
    ...flags,
    command,
    analysisId: parseAnalysisId(flags.analysisId),
    labels: parseLabels(flags.label),
    mode: flags.dryRun ? "dry-run" : "enforce",
    isModeChosen: Boolean(flags.dryRun || flags.enforce),
    ...parseIsolation(flags),
    limits: parseLimits(flags),
    timeoutMs: flags.timeout === undefined ? undefined : parseDuration("--timeout", flags.timeout),
    environment: parseEnvironment(flags.env),
  };
}
