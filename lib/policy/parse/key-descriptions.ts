// Apart from schema.ts, which every `run` loads.
import { DENIAL_SEVERITIES } from "../resolve";

const PATH =
  "A path starts with /, ~ (the collector's HOME) or ./ (scratch), and matches whole components. * stands for any characters in a name, and ** for any folders.";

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
    "The built-in preset to start from, or none. Lists add to it, and single values replace. Default: default.",
  fs_reads: "What the job may read.",
  "fs_reads.allowed_groups":
    "What may be read wherever it is installed: the system, toolchains, the job's program and script, and the repository round scratch. Every preset has all four.",
  "fs_reads.allowed_prefixes": `What may be read, beside the groups and whatever may be written. ${PATH}`,
  "fs_reads.blocked_prefixes": `Neither read nor written. Blocked beats allowed. ${PATH}`,
  "fs_reads.quiet_prefixes": "Allowed reads here fold into one counted event for each prefix.",
  fs_writes: "What the job may write.",
  "fs_writes.allowed_prefixes": `What may be written, beside scratch and the job's own HOME and temporary folders. ${PATH}`,
  "fs_writes.blocked_prefixes": `Never written. Blocked beats allowed. ${PATH}`,
  "fs_writes.protected_paths":
    "Read-only at any depth in writable folders. * stands for one component. The presets' own entries are judged by what is written.",
  network: "What the job may connect to, and listen on.",
  "network.mode":
    "allowlist (default) permits what is listed, blocklist every public host but the blocked, open every public host, and closed none. An internal address must always be listed.",
  "network.allowed_domains":
    'Exact names. "*.example.org", in quotes, is every name below example.org, but not that name itself.',
  "network.blocked_domains": "Names that are denied, each with all its subdomains. Blocked beats allowed.",
  "network.allowed_addresses":
    'Addresses or CIDRs, with or without a port: 10.0.0.0/8, 127.0.0.1:5432, "[::1]:6379".',
  "network.blocked_addresses":
    "Addresses or CIDRs that are denied, with or without a port, also when an allowed name resolves there.",
  "network.allowed_ports":
    "The ports of allowed domains, in allowlist mode. Adds to the preset's 80 and 443.",
  "network.allowed_unix_sockets": 'Paths of host daemons\' sockets, or "@name" for abstract ones.',
  "network.allowed_listeners":
    "Addresses, with or without a port, on which the job may accept connections from other machines.",
  processes: "What the job may run.",
  "processes.blocked_programs":
    "Names or paths. This goes by name, so a renamed copy is a different program.",
  process_limits: "How far the job's tree of processes may grow.",
  "process_limits.max_depth":
    "Generations below the job's first process. Deeper ones are medium, and flagged but not blocked. Default: over 4 is low, and over 256 stops the job.",
  "process_limits.max_fanout":
    "Live children of one process, without threads. One more is high, and its fork fails. Default: over 30 is low, and over 2,048 stops the job.",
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
    "private (default) gives the job a HOME of its own, which is kept between runs. real keeps the real one, no more readable or writable for that.",
  "environment.pass":
    "Variables that the job gets, beside those known to be harmless. * stands for any characters, as in MYAPP_*.",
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
  "scan.allowed_paths": `Where code may delete files and write to devices, beside scratch. This grants a job nothing. ${PATH}`,
  severity_rules:
    "How bad a denied attempt is. These deny nothing themselves. The longest match wins, and any other denial is medium.",
  ...Object.fromEntries(SEVERITY_KEYS),
  quarantine_at: "The severity that stops a job and quarantines its analysis. Default: high.",
  rollout: "The mode of runs that pass neither --enforce nor --dry-run.",
  "rollout.mode": "The mode of the runs that neither group below names. Default: enforce.",
  "rollout.enforce": "The runs that are enforced, even if dry_run names them too.",
  "rollout.dry_run": "The runs that only record their decisions.",
  ...Object.fromEntries(ROLLOUT_KEYS),
};
