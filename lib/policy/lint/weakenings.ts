import { SEVERITIES, type Severity } from "@/lib/events/types";
import { allowedPorts } from "../engine/network-rules";
import { RUNAWAY } from "../engine/process-rules";
import { readRequestRule } from "../host-rules";
import { DENIAL_SEVERITIES, type Policy } from "../resolve";

const NETWORK_MODES = ["closed", "allowlist", "blocklist", "open"];
const SECTIONS = ["fs_reads", "fs_writes", "network", "processes", "environment", "scan"] as const;

const entries = (count: number): string => `${count} ${count === 1 ? "entry" : "entries"}`;

const destinations = ({ credentials }: Policy): string[] =>
  credentials.flatMap(({ env, hosts }) => hosts.map((host) => `${env} ${host}`));

function hostOf(rule: string): string {
  const { host, port } = readRequestRule(rule);
  return `${host} ${port}`;
}

/** Each way in which `after` lets a job do more than `before` does, or records less. It knows of no run. */
export function weakenings(before: Policy, after: Policy): string[] {
  const found: string[] = [];
  const gains = (key: string, old: unknown[], now: unknown[], verb = "gains"): void => {
    const known = new Set(old);
    const count = now.filter((entry) => !known.has(entry)).length;
    if (count > 0) found.push(`${key} ${verb} ${entries(count)}`);
  };
  const loses = (key: string, old: unknown[], now: unknown[]): void => gains(key, now, old, "loses");
  const loosens = <Value>(
    key: string,
    pick: (policy: Policy) => Value,
    rank: (value: Value) => number,
  ): void => {
    const [old, now] = [pick(before), pick(after)];
    if (rank(now) > rank(old)) found.push(`${key} goes from ${old ?? "none"} to ${now ?? "none"}`);
  };

  for (const section of SECTIONS) {
    for (const [name, old] of Object.entries(before[section])) {
      const now: unknown = Reflect.get(after[section], name);
      if (!Array.isArray(old) || !Array.isArray(now) || name === "allowed_ports") continue;
      (/^(blocked|protected)_/.test(name) ? loses : gains)(`${section}.${name}`, old, now);
    }
  }
  gains("network.allowed_ports", allowedPorts(before), allowedPorts(after));
  gains("approvals.ask", before.approvals.ask, after.approvals.ask);
  gains("credentials", destinations(before), destinations(after));
  loses("network.requests.deny", before.network.requests.deny, after.network.requests.deny);
  const [wasAllowed, isAllowed] = [before.network.requests.allow, after.network.requests.allow];
  // A host's first allow rule narrows what it gets, and losing its last one opens it to every request.
  const narrowed = new Set(wasAllowed.map(hostOf));
  gains(
    "network.requests.allow",
    wasAllowed,
    isAllowed.filter((rule) => narrowed.has(hostOf(rule))),
  );
  loses("network.requests.allow", [...narrowed], isAllowed.map(hostOf));
  if (after.environment.agent !== "none" && after.environment.agent !== before.environment.agent)
    found.push(`environment.agent goes from ${before.environment.agent} to ${after.environment.agent}`);
  for (const list of ["paths", "domains"] as const) {
    const rank = ({ severity_rules }: Policy, entry: string, unrated: Severity): number =>
      SEVERITIES.indexOf(
        DENIAL_SEVERITIES.findLast((level) => severity_rules[level][list].includes(entry)) ?? unrated,
      );
    const rated = [before, after].flatMap(({ severity_rules }) =>
      Object.values(severity_rules).flatMap((rules) => rules[list]),
    );
    // A new rule may lie under an old one that rates higher.
    const count = [...new Set(rated)].filter(
      (entry) => rank(after, entry, "medium") < rank(before, entry, "high"),
    ).length;
    if (count > 0) found.push(`severity_rules rates ${entries(count)} of its ${list} lower`);
  }
  loosens(
    "environment.home",
    ({ environment }) => environment.home,
    (home) => Number(home === "real"),
  );
  loosens(
    "records.entry_script",
    ({ records }) => records.entry_script,
    (isKept) => Number(!isKept),
  );
  loosens(
    "network.mode",
    ({ network }) => network.mode,
    (mode) => NETWORK_MODES.indexOf(mode),
  );
  loosens(
    "quarantine_at",
    ({ quarantine_at }) => quarantine_at,
    (level) => SEVERITIES.indexOf(level),
  );
  for (const kind of ["depth", "fanout"] as const)
    loosens(
      `process_limits.max_${kind}`,
      ({ process_limits }) => process_limits[`max_${kind}`],
      (most) => most ?? RUNAWAY[kind],
    );
  for (const name of Object.keys(before.capabilities) as (keyof Policy["capabilities"])[])
    loosens(
      `capabilities.${name}`,
      ({ capabilities }) => capabilities[name],
      (choice) => Number(choice === "allow"),
    );
  loosens(
    "rollout.mode",
    ({ rollout }) => rollout.mode,
    (mode) => Number(mode === "dry-run"),
  );
  for (const list of ["hosts", "labels"] as const) {
    gains(`rollout.dry_run.${list}`, before.rollout.dry_run[list], after.rollout.dry_run[list]);
    const mayBeDry =
      after.rollout.mode === "dry-run" || Object.values(after.rollout.dry_run).flat().length > 0;
    if (mayBeDry) loses(`rollout.enforce.${list}`, before.rollout.enforce[list], after.rollout.enforce[list]);
  }
  return found;
}
