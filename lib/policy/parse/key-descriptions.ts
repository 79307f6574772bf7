// Apart from schema.ts, which every `run` loads.
import { DENIAL_SEVERITIES } from "../resolve";

const PATH =
  "A path starts with /, ~ (the collector's HOME) or ./ (scratch), and matches whole components. * stands for any characters in a name, and ** for any folders.";

const REQUEST =
  "A rule is optional methods, a host and an optional path, as in POST github.com/**/git-receive-pack. A path covers all below it.";

const SEVERITY_KEYS = DENIAL_SEVERITIES.flatMap((level) => [
  [`severity_rules.${level}`, `The denied attempts that are rated ${level}.`],
  [`severity_rules.${level}.paths`, `A denied attempt on or below these paths is ${level}. ${PATH}`],
  [`severity_rules.${level}.domains`, `A denied connection to these names is ${level}.`],
]);

const ROLLOUT_KEYS = [
  ["enforce", "enforced"],
  ["dry_run", "dry runs"],
].flatMap(([key, mode]) => [
  [`rollout.${key}.hosts`, `Runs on these hosts are ${mode}. * stands for any characters.`],
  [`rollout.${key}.labels`, `Runs with any of these KEY=VALUE labels are ${mode}.`],
]);

/** By each key's dotted path. */
export const KEY_DESCRIPTIONS: Record<string, string> = {
  version: "The version of the policy format. Always 1.",
  extends:
    "The built-in preset to start from, or none. Your lists add to the preset's, and your single values replace its values. The default is the preset named default.",
  fs_reads: "What the job may read.",
  "fs_reads.allowed_groups":
    "The groups of files that the job may read: system, toolchains, program and repository. Every preset has all four.",
  "fs_reads.allowed_prefixes": `Paths that the job may read, in addition to the groups and the paths that it may write. ${PATH}`,
  "fs_reads.blocked_prefixes": `Paths that the job may neither read nor write, even if they are also allowed. ${PATH}`,
  "fs_reads.quiet_prefixes":
    "Allowed reads below these paths are recorded as one count for each prefix, without their paths.",
  fs_writes: "What the job may write.",
  "fs_writes.allowed_prefixes": `Paths that the job may write, in addition to the scratch folder and its own home and temporary folders. ${PATH}`,
  "fs_writes.blocked_prefixes": `Paths that the job may not write, even if they are also allowed. ${PATH}`,
  "fs_writes.protected_paths":
    "Paths that stay read-only at any depth inside writable folders. * stands for one path component. The presets' own entries are judged by what is written.",
  network: "What the job may connect to, and listen on.",
  "network.mode":
    "allowlist (the default) permits only what is listed. blocklist permits every public host that is not blocked. open permits every public host, and closed permits nothing. An internal address must always be listed.",
  "network.allowed_domains":
    'Host names that the job may connect to. "*.example.org", in quotes, is every name below example.org, but not that name itself.',
  "network.blocked_domains":
    "Host names that are denied, each with all its subdomains, even if they are also allowed.",
  "network.allowed_addresses":
    'Addresses or CIDR ranges that the job may connect to, with or without a port: 10.0.0.0/8, 127.0.0.1:5432, "[::1]:6379".',
  "network.blocked_addresses":
    "Addresses or CIDRs that are denied, with or without a port, also when an allowed name resolves there.",
  "network.allowed_ports":
    "The ports on which the job may reach allowed domains in allowlist mode, in addition to the preset's 80 and 443.",
  "network.allowed_unix_sockets":
    'Unix sockets of the host that the job may connect to. Write a path, or "@name" for an abstract socket.',
  "network.allowed_listeners":
    "Addresses, with or without a port, on which the job may accept connections from other machines.",
  "network.requests":
    "Rules for HTTP requests to hosts that the job may reach. The proxy decrypts TLS for the hosts that they name.",
  "network.requests.allow": `If a host has any of these rules, it gets only the requests that match one. ${REQUEST}`,
  "network.requests.deny": `Requests that are denied, even if they are also allowed. ${REQUEST}`,
  credentials:
    "Secrets that the job can use without seeing them. The job gets a placeholder, which the proxy replaces in request headers.",
  "credentials.env":
    "The collector's variable that holds the secret. The job has the placeholder under the same name.",
  "credentials.hosts":
    "The hosts that get the secret, each with or without a port. The network section must allow them too.",
  approvals: "Attempts that wait for a reviewer's answer, where the policy would merely deny them.",
  "approvals.ask": "The kinds of attempt to ask about: host, read, write and program.",
  "approvals.timeout": "How long an attempt waits before it is denied, from 1s to 24h. Default: 2m.",
  processes: "What the job may run.",
  "processes.blocked_programs":
    "Names or paths of programs that the job may not run. A renamed copy of a program is not blocked.",
  process_limits: "How far the job's tree of processes may grow.",
  "process_limits.max_depth":
    "How many generations of processes the job may start. A deeper process is recorded as medium, but not blocked. Without this key, a depth over 4 is low, and one over 256 stops the job.",
  "process_limits.max_fanout":
    "How many live children one process may have, not counting threads. A further fork fails and is rated high. Without this key, over 30 is low, and over 2,048 stops the job.",
  capabilities:
    "What Node and Python code may ask of its runtime, under --runtime-hooks. A job can evade the hooks, and a denial never quarantines.",
  "capabilities.http":
    "Requests through fetch, http, https, http2, urllib and http.client. The network section still decides where they may go. Default: allow.",
  "capabilities.native_code":
    "Loading Node addons, Python extension modules from outside the standard library, and libraries through ctypes. Default: allow.",
  "capabilities.dynamic_code":
    "Making code from a string: eval, Function and vm in Node; exec, eval and compile in Python. Default: allow.",
  environment: "The job's environment.",
  "environment.home":
    "private (default) gives the job a HOME of its own, which is kept between runs. real keeps your own HOME, but grants no access to it.",
  "environment.pass":
    "Variables that the job gets, beside those known to be harmless. * stands for any characters, as in MYAPP_*.",
  "environment.agent":
    "The coding agent whose settings are copied into the job's home: claude-code, codex, gemini-cli or none. The agents' presets set it.",
  records: "What a run sends to reviewers beside its events.",
  "records.entry_script":
    "Whether to send the script that the command runs, redacted and up to 64 kB, when the run opens a task. Default: true.",
  scan: "What scan and run --verify add to their built-in rules.",
  "scan.blocked_modules":
    "Python modules and Go packages that may not be imported, each with all below it: ctypes, net/http.",
  "scan.blocked_functions":
    "Functions and shell commands that may not be used, by their full names: os.getenv, net/http.Get, nc.",
  "scan.blocked_patterns":
    "Regular expressions in RE2's syntax, in single quotes, that no line may match outside its comments.",
  "scan.allowed_paths": `Paths outside the scratch folder where scanned code may delete files and write to devices. This affects only the scan, and grants a running job nothing. ${PATH}`,
  severity_rules:
    "How bad a denied attempt is. These rules deny nothing themselves. The longest match wins, and any other denial is medium.",
  ...Object.fromEntries(SEVERITY_KEYS),
  quarantine_at: "The severity that stops a job and quarantines its analysis. Default: high.",
  rollout: "The mode of runs that pass neither --enforce nor --dry-run.",
  "rollout.mode": "The mode of the runs that neither group below names. Default: enforce.",
  "rollout.enforce": "The runs that are enforced, even if dry_run names them too.",
  "rollout.dry_run": "The runs that only record their decisions.",
  ...Object.fromEntries(ROLLOUT_KEYS),
};
