// Where each coding agent keeps its files, and which hosts it calls. Paths are within the agent's folder.
import type { AgentName } from "./document";

export interface Agent {
  title: string;
  /** Its command's name, and the npm package that has it. */
  program: string;
  npmPackage: string;
  folder: string;
  /** The variable that moves the folder, and what the agent adds to its value. */
  movedBy: { variable: string; suffix: string };
  /** Its login, which it refreshes. These and the history are saved in the user's own home. */
  logins: string[];
  historyFiles: string[];
  historyFolders: string[];
  /** Where, within its history, it keeps programs that it would later run outside the sandbox. */
  programFolders?: string[];
  /** They can name programs that the agent would run outside the sandbox, so the job gets copies. */
  settings: string[];
  /** Instructions, commands and plugins, which the job may only read. */
  extensions: string[];
  variables: string[];
  hosts: string[];
  /** Telemetry and updates. The agent does without them, and its attempts are routine. */
  optionalHosts: string[];
}

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Claude Code keeps this beside its folder, unless that has been moved. */
export const CLAUDE_STATE = "~/.claude.json";

export const AGENTS: Record<AgentName, Agent> = {
  "claude-code": {
    title: "Claude Code",
    program: "claude",
    npmPackage: "@anthropic-ai/claude-code",
    folder: "~/.claude",
    movedBy: { variable: "CLAUDE_CONFIG_DIR", suffix: "" },
    logins: [".credentials.json"],
    historyFiles: ["history.jsonl"],
    historyFolders: words("projects plans"),
    settings: words("settings.json keybindings.json"),
    extensions: words("CLAUDE.md agents commands hooks output-styles plugins rules skills"),
    variables: words(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_*MODEL
      CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_DISABLE_* DISABLE_TELEMETRY`),
    hosts: words("api.anthropic.com console.anthropic.com claude.ai platform.claude.com"),
    optionalHosts: words(
      "statsig.anthropic.com mcp-proxy.anthropic.com downloads.claude.ai datadoghq.com sentry.io",
    ),
  },
  codex: {
    title: "Codex",
    program: "codex",
    npmPackage: "@openai/codex",
    folder: "~/.codex",
    movedBy: { variable: "CODEX_HOME", suffix: "" },
    logins: ["auth.json"],
    historyFiles: words("history.jsonl session_index.jsonl"),
    historyFolders: words("sessions archived_sessions"),
    settings: ["config.toml"],
    extensions: words("AGENTS.md AGENTS.override.md prompts rules skills"),
    variables: words("OPENAI_API_KEY OPENAI_BASE_URL CODEX_API_KEY"),
    hosts: words("api.openai.com auth.openai.com chatgpt.com"),
    optionalHosts: words("ab.chatgpt.com sentry.io"),
  },
  "gemini-cli": {
    title: "Gemini CLI",
    program: "gemini",
    npmPackage: "@google/gemini-cli",
    folder: "~/.gemini",
    movedBy: { variable: "GEMINI_CLI_HOME", suffix: "/.gemini" },
    logins: words("oauth_creds.json gemini-credentials.json google_accounts.json"),
    historyFiles: ["projects.json"],
    historyFolders: ["tmp"],
    programFolders: ["tmp/bin"],
    settings: words("settings.json trustedFolders.json .env"),
    extensions: words("GEMINI.md agents commands extensions policies skills"),
    variables: words(`GEMINI_API_KEY GEMINI_MODEL GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_CLOUD_PROJECT
      GOOGLE_CLOUD_LOCATION GOOGLE_GENAI_USE_*`),
    hosts: words(`generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com
      aiplatform.googleapis.com`),
    optionalHosts: words("play.googleapis.com www.googleapis.com"),
  },
};

export function pathsIn({ folder }: Agent, ...lists: string[][]): string[] {
  return lists.flat().map((name) => `${folder}/${name}`);
}

/** See `RunContext.moved`. */
export function movedFolders(
  variables: Record<string, string | undefined>,
): Record<string, string> | undefined {
  const moved: Record<string, string> = {};
  for (const { folder, movedBy } of Object.values(AGENTS)) {
    const place = variables[movedBy.variable]?.replace(/\/+$/, "");
    if (place?.startsWith("/")) moved[folder] = place + movedBy.suffix;
  }
  const claude = moved[AGENTS["claude-code"].folder];
  if (claude) return { [CLAUDE_STATE]: `${claude}/.claude.json`, ...moved };
  return Object.keys(moved).length > 0 ? moved : undefined;
}
