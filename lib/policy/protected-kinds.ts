// The presets' protected paths, by what would obey them. A path that only a user's policy names is of the kind `own`.

export const GIT_FILES = [
  ".git/hooks",
  ".git/config",
  ".git/config.worktree",
  ".git/commondir",
  ".git/modules/**/hooks",
  ".git/modules/**/config",
  ".git/worktrees/*/commondir",
  ".git/worktrees/*/config.worktree",
];

/** Obeyed in a home. */
export const SHELL_FILES = [
  ".bashrc",
  ".bash_profile",
  ".bash_login",
  ".profile",
  ".zshrc",
  ".zshenv",
  ".zprofile",
  ".gitconfig",
];

/** Obeyed in a project by a shell or an agent. Every preset protects these. */
export const PROJECT_FILES = [".envrc", ".mcp.json"];

/** Obeyed in a project by an editor, an agent or git's hooks. */
export const TOOL_FILES = [
  ".vscode",
  ".idea",
  ".devcontainer",
  ".cursor/mcp.json",
  ".cursor/rules",
  ".cursorrules",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".claude/commands",
  ".claude/agents",
  ".claude/hooks",
  ".codex/config.toml",
  ".gemini/settings.json",
  ".pre-commit-config.yaml",
  ".husky",
];

/** CI definitions run on another machine, and only after someone has pushed them. */
export const CI_FILES = [
  ".github/workflows",
  ".github/actions",
  ".gitlab-ci.yml",
  ".circleci",
  ".buildkite",
  "Jenkinsfile",
  "azure-pipelines.yml",
];

/** `git pointer` is a `.git` file or a `commondir`, which say where git's other files are. */
export type ProtectedKind = "git config" | "git hook" | "git pointer" | "shell" | "tool" | "ci" | "own";

export const isGitKind = (kind: ProtectedKind): boolean => kind.startsWith("git ");

/**
 * What the gate has found out about a write to a protected path. `inert`: no tool obeys that place.
 * The others are about what is written.
 */
export const FINDINGS = ["inert", "harmless", "doubtful", "runs a program"] as const;
export type Finding = (typeof FINDINGS)[number];
