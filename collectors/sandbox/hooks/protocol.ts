// What the collector and the hooks agree on. python/_sandbox_audit_hooks.py keeps to the same.
import type { Capability } from "@/lib/events/capabilities";

/** Holds the capabilities to refuse, with commas between them, then a colon and the channel's path. */
export const HOOKS_VARIABLE = "SANDBOX_AUDIT_HOOKS";
export const NODE_HOOK = "node.cjs";
export const PYTHON_FOLDER = "python";

/** Neither side goes beyond this. */
export const MAX_CHANNEL_BYTES = 16 * 2 ** 20;
export const MAX_TEXT_LENGTH = 1024;
/** The most uses that one line may stand for. */
export const MAX_COUNT = 100_000;

/** One line of the channel, as JSON. It has no decision: that is the collector's to give. */
export interface Report {
  runtime: "node" | "python";
  capability: Capability;
  /** The function that was called. */
  op: string;
  /** Empty once there have been too many to tell apart. */
  target: string;
  file?: string;
  line?: number;
  count: number;
}

export interface HookSetup {
  /** Holds the hooks' code. */
  folder: string;
  /** The file that they append their reports to. */
  channel: string;
  refused: string[];
}

type Variables = Record<string, string | undefined>;

export function preloadOption(folder: string): string {
  const option = `--require=${folder}/${NODE_HOOK}`;
  return /[\s"\\]/.test(option) ? `"${option.replace(/["\\]/g, "\\$&")}"` : option;
}

/** The variables that put the hooks ahead of whatever this environment already loads. */
export function hookVariables(
  { folder, channel, refused }: HookSetup,
  given: Variables,
): Record<string, string> {
  const [option, python] = [preloadOption(folder), `${folder}/${PYTHON_FOLDER}`];
  const options = String(given.NODE_OPTIONS ?? "");
  // An empty entry would stand for the current folder.
  const paths = given.PYTHONPATH ? String(given.PYTHONPATH).split(":") : [];
  return {
    [HOOKS_VARIABLE]: `${refused.join(",")}:${channel}`,
    NODE_OPTIONS: options.includes(option) ? options : `${option} ${options}`.trimEnd(),
    PYTHONPATH: [python, ...paths.filter((path) => path !== python)].join(":"),
  };
}

/** Without credentials, query and fragment. It works on text that no URL parser would accept, too. */
export function bareUrl(url: string): string {
  const [, scheme = "", authority = "", path = ""] = /^(\w+:\/\/)?([^/?#]*)([^?#;]*)/.exec(url) ?? [];
  return scheme + authority.slice(authority.lastIndexOf("@") + 1) + path;
}
