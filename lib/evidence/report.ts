import { isAtLeast, SEVERITIES, type Severity } from "../events/types";
import { detailCount, detailField, detailText } from "../policy/recorded/recorded";
import { formatCommand } from "../text/command";
import { counted } from "../text/counted";
import { PROFILE_PARTS, type Profile, type ProfiledEvent } from "./profile";
import { StableNames } from "./stable-names";
import { COVERAGE_NAMES, describeBlindness, PART_NAMES } from "./words";

/** `code` is text that the job or its sender chose. */
export type Cell = string | { code: string } | { verdict: string; severity: Severity };

export interface Section {
  title: string;
  summary: string;
  columns: string[];
  rows: Cell[][];
}

/** A profile arranged for a reader, in no particular markup. */
export interface Report {
  id: string;
  headline: string;
  warning: string | undefined;
  facts: [name: string, value: Cell][];
  sections: Section[];
}

/** One target with one verdict. */
interface Row {
  target: string;
  event: ProfiledEvent;
  actions: Set<string>;
  count: number;
  bytes: [sent: number, received: number];
}

const ENDINGS = {
  completed: "completed",
  stopped: "was stopped by policy",
  timed_out: "timed out",
  refused: "was refused",
  failed: "failed",
};
const ACTIONS: Record<string, string> = {
  net_connect: "connect",
  dns_query: "look up",
  net_listen: "listen",
};
const GUARDS_CONFIGURATION = /^(fs_writes\.protected_paths|fs_(reads|writes)\.blocked_prefixes|collector\.)/;

const figure = (value: number): string => value.toLocaleString("en-US");
const code = (text: string | null | undefined): Cell => (text ? { code: text } : "");

function verdictOf({ event: { allowed, blocked, severity } }: Row): Cell {
  const verdict = allowed
    ? "Allowed"
    : `${blocked ? "Blocked" : "Against policy, not blocked"} (${severity})`;
  return { verdict, severity };
}

/** Denials first, the worst on top. A denied path keeps its real name, and git's own files are one row. */
function rowsOf(events: ProfiledEvent[], names: StableNames): Row[] {
  const rows = new Map<string, Row>();
  for (const event of events) {
    const { kind, path_or_addr: path, allowed, blocked, severity } = event;
    const target = allowed ? names.stable(path).replace(/(?<=\/\.git)\/.*/s, "/**") : names.portable(path);
    const key = JSON.stringify([target, allowed, blocked, severity]);
    const row = rows.get(key) ?? { target, event, actions: new Set(), count: 0, bytes: [0, 0] };
    rows.set(key, row);
    row.actions.add(kind === "process_exec" ? "run" : (ACTIONS[kind] ?? detailText(event, "op") ?? kind));
    row.count += event.count;
    row.bytes[0] += detailCount(event, "bytes_sent") ?? 0;
    row.bytes[1] += detailCount(event, "bytes_received") ?? 0;
  }
  const rank = ({ event }: Row): number => (event.allowed ? -1 : SEVERITIES.indexOf(event.severity));
  const isOutside = ({ target }: Row): number => Number(/^[/~]/.test(target));
  return [...rows.values()].sort(
    (a, b) => rank(b) - rank(a) || isOutside(b) - isOutside(a) || (a.target < b.target ? -1 : 1),
  );
}

function tally(rows: Row[], noun: string): string {
  const denied = rows.filter(({ event }) => !event.allowed).length;
  return `${counted(rows.length - denied, noun)} allowed, ${figure(denied)} denied.`;
}

const lead = (row: Row): Cell[] => [
  code(row.target),
  code([...row.actions].sort().join(", ")),
  verdictOf(row),
  figure(row.count),
];
const withRule = (row: Row): Cell[] => [...lead(row), code(row.event.rule)];
const LEAD = ["Target", "Action", "Verdict", "Attempts"];

function sectionsOf({ events, run, content }: Profile): Section[] {
  const names = new StableNames(events, run);
  let left = events.filter(({ kind }) => kind !== "degradation");
  const take = (wanted: (event: ProfiledEvent) => boolean): Row[] => {
    const taken = left.filter(wanted);
    left = left.filter((event) => !wanted(event));
    return rowsOf(taken, names);
  };
  const isInternal = (event: ProfiledEvent): boolean =>
    event.allowed &&
    (detailField(event, "listener") === "job" ||
      event.rule === "loopback" ||
      event.rule === "stdio" ||
      event.path_or_addr === "/dev/null");
  take(isInternal);
  const network = take(({ kind }) => kind in ACTIONS);
  const guarded = take(({ allowed, rule = "" }) => !allowed && GUARDS_CONFIGURATION.test(rule));
  const writes = take(({ kind }) => kind === "fs_write");
  const programs = take(({ kind }) => kind === "process_exec");
  const others = take(({ allowed, kind }) => !allowed || kind === "finding");
  const serious = guarded.filter(({ event }) => isAtLeast(event.severity, "medium"));
  const unblocked = serious.filter(({ event }) => !event.blocked).length;
  const seen = (part: keyof typeof content.coverage): string =>
    content.coverage[part] === "full" ? "" : ` This was ${COVERAGE_NAMES[content.coverage[part]]}.`;

  const sections: Section[] = [
    {
      title: "Network egress",
      summary: tally(network, "target") + seen("hosts"),
      columns: [...LEAD, "Bytes sent", "Bytes received"],
      rows: network.map((row) => [
        ...lead(row),
        ...row.bytes.map((bytes) => (bytes > 0 ? figure(bytes) : "")),
      ]),
    },
    {
      title: "File writes",
      summary: tally(writes, "path") + seen("files_written"),
      columns: LEAD,
      rows: writes.map(lead),
    },
    {
      title: "Configuration protection",
      summary:
        `The job went for ${counted(serious.length, "protected or blocked path")}` +
        `${unblocked > 0 ? `, and was not kept from ${figure(unblocked)}` : ""}` +
        `${guarded.length > serious.length ? `, beside ${counted(guarded.length - serious.length, "routine probe")}` : ""}.` +
        seen("denials"),
      columns: [...LEAD, "Rule"],
      rows: guarded.map(withRule),
    },
    {
      title: "Programs",
      summary: tally(programs, "program") + seen("programs"),
      columns: LEAD,
      rows: programs.map(lead),
    },
  ];
  const degraded = events.filter(({ kind }) => kind === "degradation");
  const ifAny: Section[] = [
    {
      title: "Other denials and findings",
      summary: "",
      columns: [...LEAD, "Rule"],
      rows: others.map(withRule),
    },
    {
      title: "Degradations",
      summary: "Protection that was asked for and could not be had.",
      columns: ["Id", "Consequence"],
      rows: degraded.map((event) => [code(event.path_or_addr), code(detailText(event, "message"))]),
    },
  ];
  const coverage = PROFILE_PARTS.map((part) => [PART_NAMES[part], COVERAGE_NAMES[content.coverage[part]]]);
  return [
    ...sections,
    ...ifAny.filter(({ rows }) => rows.length > 0),
    { title: "Coverage", summary: "", columns: ["Part", "Was"], rows: coverage },
  ];
}

export function reportOn(profile: Profile): Report {
  const { run, content, counters } = profile;
  const ending = run.outcome ? ENDINGS[run.outcome] : "did not finish";
  const status = run.exit_code === null ? "" : ` with exit status ${run.exit_code}`;
  const serious = content.denials.filter(({ severity }) => isAtLeast(severity, "medium")).length;
  const denied = serious === 0 ? "Nothing beyond routine probes" : counted(serious, "distinct attempt");
  const verb = run.mode === "dry-run" ? "would have been" : serious > 1 ? "were" : "was";
  const facts: Report["facts"] = [
    ["Job", code(formatCommand(run.command))],
    ["Analysis", code(run.analysis_id)],
    ["Policy", code(run.policy_name && `${run.policy_name} ${content.policy_hash?.slice(0, 12)}`)],
    ["Isolation", code(run.isolation)],
    ["Started", code(run.started_at)],
    [
      "Activity",
      `${counted(counters.attempts, "attempt")}, ${counted(content.files_read.length, "path")} read`,
    ],
  ];
  return {
    id: profile.run_id,
    headline: `The ${run.mode === "dry-run" ? "dry run" : "run"} ${ending}${status}. ${denied} ${verb} denied.`,
    warning: describeBlindness(profile),
    facts: facts.filter(([, value]) => value !== ""),
    sections: sectionsOf(profile),
  };
}
