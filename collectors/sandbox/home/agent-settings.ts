// Gives a coding agent what it needs of the user's home. Its login and history are granted by its preset.
import { mkdirSync } from "node:fs";
import { basename } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { succeeds } from "@/lib/node/system/errors";
import { AGENTS, CLAUDE_STATE, movedFolders, pathsIn } from "@/lib/policy/agents";
import { expandPath, type RunContext } from "@/lib/policy/context";
import type { AgentName } from "@/lib/policy/document";
import { parseObject } from "@/lib/text/json";
import type { Environment } from "../view/environment";
import { realHome } from "../view/host-facts";
import type { SettingsCopier } from "./settings";

/** Claude Code notes every project that it has seen in one file. */
const MAX_SETTINGS_BYTES = 32 * 2 ** 20;

const VARIABLES: Record<AgentName, Environment> = {
  "claude-code": { DISABLE_AUTOUPDATER: "1" },
  codex: {},
  "gemini-cli": { GEMINI_SANDBOX: "false" },
};

function withoutClaudeSandbox(text: string): string {
  const settings = parseObject(text);
  return settings?.sandbox ? JSON.stringify({ ...settings, sandbox: { enabled: false } }, null, 2) : text;
}

/** A user who has chosen `read-only` keeps it: Codex then fails to run commands, and does not run them freely. */
function withoutCodexSandbox(text: string): string {
  const setting = 'sandbox_mode = "danger-full-access"';
  const [topLevel = ""] = text.split(/^\s*\[/m);
  const changed = text.replace(/^[ \t]*sandbox_mode\s*=\s*["']workspace-write["']/gm, setting);
  return /^\s*sandbox_mode\s*=/m.test(topLevel) ? changed : `${setting}\n${changed}`;
}

/** An agent's own sandbox needs namespaces, which a job cannot make. So the job's copy of its settings turns it off. */
const ADAPTERS: Record<string, (text: string) => string> = {
  "~/.claude/settings.json": withoutClaudeSandbox,
  "~/.codex/config.toml": withoutCodexSandbox,
};

/** Only a folder that exists can be granted as one. Where it cannot be made, the agent reports that itself. */
export function makeHistoryFolders(name: AgentName): void {
  const agent = AGENTS[name];
  const folders = { home: realHome(), scratch: "/", moved: movedFolders(process.env) };
  for (const path of pathsIn(agent, agent.historyFolders))
    succeeds(() => mkdirSync(expandPath(path, folders), { recursive: true, mode: 0o700 }));
}

/** Gives the variables that the agent needs. */
export function copyAgentSettings(copier: SettingsCopier, name: AgentName, context: RunContext): Environment {
  const agent = AGENTS[name];
  for (const path of [...pathsIn(agent, agent.settings), ...(name === "claude-code" ? [CLAUDE_STATE] : [])]) {
    const text = copier.read(expandPath(path, context), false, MAX_SETTINGS_BYTES);
    const adapted = ADAPTERS[path]?.(text ?? "") || text;
    if (adapted !== undefined) copier.add(path.slice("~/".length), adapted);
  }
  return VARIABLES[name];
}

/**
 * Which of the readable paths get a link in the job's home. An agent makes what the user lacks, and unpacks its
 * built-in skills beside the user's, so those places must be its own.
 */
export function linkedForAgent(name: AgentName, readable: string[], context: RunContext): string[] {
  const agent = AGENTS[name];
  const [extensions, copied] = [pathsIn(agent, agent.extensions), pathsIn(agent, agent.settings)];
  return readable.flatMap((written) => {
    if (copied.includes(written)) return [];
    if (!extensions.includes(written)) return written;
    const path = expandPath(written, context);
    if (!written.endsWith("/skills")) return linkStatus(path) ? written : [];
    return listFolder(realPath(path)).flatMap((skill) =>
      /^\.|\*/.test(skill.name) ? [] : `${written}/${skill.name}`,
    );
  });
}

/** The agent that a command starts, directly or through a runner such as npx. */
export function agentOf(command: readonly string[]): AgentName | undefined {
  const [program = "", ...rest] = command;
  const named = /^(npx|bunx|pnpx)$/.test(basename(program))
    ? rest.find((word) => !word.startsWith("-"))
    : undefined;
  return (Object.keys(AGENTS) as AgentName[]).find(
    (name) =>
      basename(program) === AGENTS[name].program ||
      named?.replace(/(?<=.)@.*/, "") === AGENTS[name].npmPackage,
  );
}
