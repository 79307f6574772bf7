import { createHash } from "node:crypto";
import { basename } from "node:path";
import { messageOf } from "@/lib/node/system/errors";
import { readConsoleConfig, type ConsoleConfig } from "../delivery/config";
import type { Delivery } from "../delivery/delivery";
import type { Degradation } from "../recorder/event-recorder";
import { sanitiseCommand } from "../recorder/sanitise";
import { plainSpelling, usualSpellings } from "../sandbox/view/spelling";
import type { RunOptions } from "./options";

export interface ConsoleLink {
  config: ConsoleConfig;
  /** Loaded only for a run that reports, since its spool needs the kernel. */
  Delivery: typeof Delivery;
}

/** A run's analysis, and the ids that version 0.1 would have derived for other spellings of its command. */
export interface AnalysisIds {
  id: string;
  released: string[];
}

/** The same command in the same folder is the same analysis, however its paths are spelt. */
export function analysisIdsOf(
  { analysisId, command }: Pick<RunOptions, "analysisId" | "command">,
  folder = process.cwd(),
): AnalysisIds {
  if (analysisId !== undefined) return { id: analysisId, released: [] };
  const id = idOf(plainSpelling(command, folder), folder);
  const released = new Set(usualSpellings(command, folder).map((spelling) => idOf(spelling, folder)));
  return { id, released: [...released].filter((each) => each !== id) };
}

/** A secret that changes does not make another analysis. */
function idOf(command: string[], folder: string): string {
  const hash = createHash("sha256").update(JSON.stringify([folder, sanitiseCommand(command)]));
  const name =
    basename(folder)
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 40) || "job";
  return `${name}-${hash.digest("hex").slice(0, 10)}`;
}

export async function chooseConsole(
  options: Pick<RunOptions, "offline" | "mode">,
  hooks: { notice(line: string): void },
  gaps: Degradation[],
): Promise<ConsoleLink | undefined> {
  if (options.offline) return undefined;
  try {
    const config = readConsoleConfig();
    if (!config) hooks.notice("No console is configured, so this run is offline.");
    return config && { config, Delivery: (await import("../delivery/delivery")).Delivery };
  } catch (error) {
    if (options.mode === "enforce") throw error;
    gaps.push({ id: "no_console", message: `This run is not reported. ${messageOf(error)}` });
    return undefined;
  }
}
