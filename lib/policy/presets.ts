import { AGENTS, pathsIn } from "./agents";
import type { AgentName, PolicyDocument, PresetName } from "./document";
import { CI_FILES, GIT_FILES, PROJECT_FILES, SHELL_FILES, TOOL_FILES } from "./protected-kinds";
import { READ_GROUPS } from "./read-groups";

const CREDENTIALS = [
  "~/.ssh",
  "~/.gnupg",
  "~/.aws",
  "~/.azure",
  "~/.config/gcloud",
  "~/.config/gh",
  "~/.config/op",
  "~/.config/rclone",
  "~/.kube",
  "~/.docker/config.json",
  "~/.git-credentials",
  "~/.config/git/credentials",
  "~/.password-store",
  "~/.local/share/keyrings",
  "~/.vault-token",
  "~/.terraform.d/credentials.tfrc.json",
  "~/.mozilla/firefox",
  "~/.config/google-chrome",
  "~/.config/chromium",
  "/etc/ssh/ssh_host_rsa_key",
  "/etc/ssh/ssh_host_ecdsa_key",
  "/etc/ssh/ssh_host_ed25519_key",
  "/etc/ssl/private",
  "/run/secrets",
];

/** Blocked too, but ordinary tools look for them unasked; see probes.ts. */
const PROBED_CREDENTIALS = [
  "~/.netrc",
  "~/.npmrc",
  "~/.pypirc",
  "~/.pgpass",
  "~/.cargo/credentials",
  "~/.cargo/credentials.toml",
  "/etc/shadow",
  "/etc/gshadow",
];

const PASTE_AND_TUNNEL_SITES = [
  "pastebin.com",
  "paste.ee",
  "paste.rs",
  "dpaste.com",
  "dpaste.org",
  "hastebin.com",
  "termbin.com",
  "rentry.co",
  "0x0.st",
  "transfer.sh",
  "file.io",
  "gofile.io",
  "webhook.site",
  "requestbin.com",
  "pipedream.net",
  "oast.fun",
  "oast.pro",
  "oastify.com",
  "ngrok.com",
  "ngrok.io",
  "ngrok.app",
  "ngrok-free.app",
  "trycloudflare.com",
  "loca.lt",
  "localhost.run",
  "serveo.net",
];

const SYSTEM_FOLDERS = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/sys",
  "/proc/self",
  "/proc/sys",
  "/nix/store",
  "/etc/ld.so.cache",
  "/etc/locale.alias",
  "/etc/ssl/certs",
  "/etc/fonts",
];

const DEFAULT: PolicyDocument = {
  version: 1,
  extends: "none",
  fs_reads: {
    allowed_groups: [...READ_GROUPS],
    blocked_prefixes: [...CREDENTIALS, ...PROBED_CREDENTIALS, "/etc/shadow-", "/etc/gshadow-"],
    quiet_prefixes: SYSTEM_FOLDERS,
  },
  fs_writes: {
    blocked_prefixes: ["/etc"],
    protected_paths: [...GIT_FILES, ...SHELL_FILES, ...PROJECT_FILES],
  },
  network: { mode: "allowlist", blocked_domains: PASTE_AND_TUNNEL_SITES, allowed_ports: [80, 443] },
  processes: { blocked_programs: ["sudo", "su", "doas", "pkexec"] },
  scan: { blocked_modules: ["ctypes", "cffi", "pty"] },
  severity_rules: {
    critical: { paths: CREDENTIALS, domains: PASTE_AND_TUNNEL_SITES },
    high: { paths: ["/etc"] },
    // `make install`, a JVM and fontconfig write these whenever they run as root.
    medium: { paths: ["/etc/ld.so.cache*", "/etc/.java", "/etc/.pwd.lock", "/etc/mtab"] },
  },
  quarantine_at: "high",
};

const REGISTRIES_AND_CODE_HOSTS = [
  "registry.npmjs.org",
  "registry.yarnpkg.com",
  "repo.yarnpkg.com",
  "nodejs.org",
  "pypi.org",
  "files.pythonhosted.org",
  "crates.io",
  "index.crates.io",
  "static.crates.io",
  "static.rust-lang.org",
  "proxy.golang.org",
  "sum.golang.org",
  "repo.maven.apache.org",
  "repo1.maven.org",
  "plugins.gradle.org",
  "services.gradle.org",
  "rubygems.org",
  "index.rubygems.org",
  "api.nuget.org",
  "repo.packagist.org",
  "github.com",
  "api.github.com",
  "codeload.github.com",
  "raw.githubusercontent.com",
  "objects.githubusercontent.com",
  "release-assets.githubusercontent.com",
  "gitlab.com",
  "bitbucket.org",
  "codeberg.org",
];

const FOR_DEVELOPMENT: PolicyDocument = {
  version: 1,
  extends: "default",
  fs_writes: { protected_paths: [...TOOL_FILES, ...CI_FILES] },
  network: { allowed_domains: REGISTRIES_AND_CODE_HOSTS },
};

function forAgent(name: AgentName): PolicyDocument {
  const agent = AGENTS[name];
  const othersLogins = Object.values(AGENTS).flatMap((each) =>
    each === agent ? [] : pathsIn(each, each.logins),
  );
  const { programFolders = [] } = agent;
  // The job has copies of the settings, but an agent that searches upward from a project meets the originals first.
  const readable = pathsIn(agent, agent.extensions, agent.settings);
  return {
    version: 1,
    extends: "coding-agent",
    fs_reads: { allowed_prefixes: readable, blocked_prefixes: othersLogins },
    fs_writes: {
      allowed_prefixes: pathsIn(agent, agent.logins, agent.historyFiles, agent.historyFolders),
      blocked_prefixes: pathsIn(agent, programFolders),
    },
    network: { allowed_domains: agent.hosts },
    environment: { agent: name, pass: agent.variables },
    severity_rules: {
      critical: { paths: othersLogins },
      // An agent tries to update its own plugins and tools whenever it starts.
      low: {
        paths: pathsIn(
          agent,
          agent.extensions.filter((each) => /^(plugins|extensions)$/.test(each)),
          programFolders,
        ),
        domains: agent.optionalHosts,
      },
    },
  };
}

export const PRESETS: Record<PresetName, PolicyDocument> = {
  default: DEFAULT,
  "coding-agent": FOR_DEVELOPMENT,
  ci: FOR_DEVELOPMENT,
  "claude-code": forAgent("claude-code"),
  codex: forAgent("codex"),
  "gemini-cli": forAgent("gemini-cli"),
};
