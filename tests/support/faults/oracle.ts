import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "./cluster";
import type { Job } from "./machine";

const COMPARED = [
  "seq",
  "ts",
  "kind",
  "path_or_addr",
  "severity",
  "allowed",
  "blocked",
  "count",
  "raw_detail",
];
const essenceOf = (event) => COMPARED.map((field) => event?.[field]);
const groupBy = (items: any[], key: (item) => string) => {
  const groups = new Map<string, any[]>();
  for (const item of items) (groups.get(key(item)) ?? groups.set(key(item), []).get(key(item))!).push(item);
  return groups;
};

async function readAll(api: Cluster["api"], path: string, field: string) {
  const items: any[] = [];
  for (let cursor = ""; ;) {
    const page = await api(`${path}${cursor}`);
    items.push(...page[field]);
    if (!page.next_cursor) return items;
    cursor = `&cursor=${encodeURIComponent(page.next_cursor)}`;
  }
}

/** How many events the collector owned up to losing. */
function admittedLoss({ result }: Job) {
  const message = result?.degradations.find(({ id }) => id === "events_lost")?.message ?? "0";
  return parseInt(message.replaceAll(",", ""));
}

function* judgeJob(job: Job, run, stored: any[], acknowledged: Set<number>) {
  const seqs = new Set(stored.map(({ seq }) => seq));
  const absent = (wanted: Iterable<number>) => [...wanted].filter((seq) => !seqs.has(seq));
  const list = (found: number[]) => `${found.length} (from seq ${found[0]})`;

  if (seqs.size !== stored.length) yield `${stored.length - seqs.size} events are stored twice`;
  if (run && run.event_count !== stored.length)
    yield `event_count is ${run.event_count}, not ${stored.length}`;
  const invented = stored.filter(
    (event) => !isDeepStrictEqual(essenceOf(event), essenceOf(job.events[event.seq - 1])),
  );
  if (invented.length > 0) yield `invented or altered: ${list(invented.map(({ seq }) => seq))}`;
  if (absent(acknowledged).length > 0) yield `acknowledged but not stored: ${list(absent(acknowledged))}`;
  if (absent(job.spooled).length > 0) yield `on disk but not stored: ${list(absent(job.spooled))}`;

  if (job.heldBy && job.events.length > 0) yield `it ran, in spite of ${job.heldBy}`;
  if (job.result?.cause?.event && !(seqs.has(job.result.cause.event.seq) && run.review_id))
    yield "its stop has no task";
  if (run && !run.finished_at) yield "it is still listed as running";

  const missing = absent(job.events.map(({ seq }) => seq));
  if (missing.length > 0 && run?.finished_at && !run.incomplete)
    yield `it looks complete, but lacks ${list(missing)}`;
  if (job.metFullDisk) {
    // On a disk with no room even for the notice of a loss, that notice is missing too.
    const unexplained = missing.filter(
      (seq) => job.events[seq - 1].path_or_addr !== "events_lost" && !job.torn.includes(seq),
    );
    if (job.result && unexplained.length > admittedLoss(job))
      yield `it lacks ${list(missing)}, but admits ${admittedLoss(job)}`;
  } else if (job.result) {
    if (missing.some((seq) => !job.torn.includes(seq)))
      yield `it ended in good order, but lacks ${list(missing)}`;
    if (job.events.length > 0 && run?.last_seq !== job.events.length) yield "its end was not recorded";
  } else {
    const holes = missing.filter((seq) => seq < Math.max(0, ...seqs) && !job.torn.includes(seq));
    if (holes.length > 0) yield `it has holes before the moment it was killed: ${list(holes)}`;
  }
}

function* judgeSummary(summary, events: any[]) {
  const sum = (matches: (event) => boolean) =>
    events.filter(matches).reduce((total, { count }) => total + count, 0);
  const by = (field: string) =>
    Object.fromEntries(
      Object.keys(summary[`by_${field}`]).map((value) => [value, sum((event) => event[field] === value)]),
    );
  const recount = {
    total: sum(() => true),
    blocked_count: sum(({ blocked }) => blocked),
    by_severity: by("severity"),
    by_kind: by("kind"),
  };
  for (const [field, value] of Object.entries(recount)) {
    if (!isDeepStrictEqual(summary[field], value)) {
      yield `${field} is ${JSON.stringify(summary[field])}, but a recount gives ${JSON.stringify(value)}`;
    }
  }
}

/** Compares what the console holds with what the collectors recorded and the proxy saw. */
export async function consultOracle(
  api: Cluster["api"],
  jobs: Job[],
  acknowledged: Map<string, Set<number>>,
) {
  const events = await readAll(api, "sandbox-audit/events?limit=1000", "events");
  const runs = await readAll(api, "runs?", "runs");
  const tasks = await readAll(api, "reviews?", "reviews");
  const [ofRun, ofAnalysis] = [
    groupBy(events, ({ run_id }) => run_id),
    groupBy(events, ({ analysis_id }) => analysis_id),
  ];
  const breaches: string[] = [];
  const note = (subject: string, found: Iterable<string>) =>
    breaches.push(...[...found].map((each) => `${subject}: ${each}`));

  const notStored = new Map<string, number>();
  const unclaimed = new Set(ofRun.keys());
  for (const job of jobs) {
    const listed = runs.find(({ labels }) => labels?.job === job.label);
    const run = listed && (await api(`runs/${listed.id}`));
    unclaimed.delete(run?.id);
    const fate = `${job.result ? "ended" : "killed"}${job.metFullDisk ? " after a full disk" : ""}`;
    notStored.set(fate, (notStored.get(fate) ?? 0) + job.events.length - (ofRun.get(run?.id)?.length ?? 0));
    note(job.label, judgeJob(job, run, ofRun.get(run?.id) ?? [], acknowledged.get(job.label) ?? new Set()));
  }
  note("runs that no job made", unclaimed);

  let quarantines = 0;
  for (const [id, own] of ofAnalysis) {
    note(`summary of ${id}`, judgeSummary(await api(`sandbox-audit/summary?analysis_id=${id}`), own));
    const violated =
      id.startsWith("by-hand") || own.some(({ severity }) => severity === "high" || severity === "critical");
    const { status } = await api(`analyses/${id}`);
    const found = [
      status,
      ...tasks.filter(({ analysis_id }) => analysis_id === id).map((task) => task.status),
    ].join();
    const wanted = violated ? "quarantined,open" : "active";
    if (found !== wanted) note(id, [`its status and tasks are ${found}, not ${wanted}`]);
    if (violated) quarantines += 1;
  }
  const summary = await api("sandbox-audit/summary");
  note("summary", judgeSummary(summary, events));
  if (summary.quarantined_analyses !== quarantines)
    note("summary", [`quarantined_analyses is not ${quarantines}`]);

  const total = (count: (job: Job) => number) => jobs.reduce((sum, job) => sum + count(job), 0);
  const figures = {
    runs: jobs.length,
    stops: total(({ result }) => Number(!!result?.cause?.event)),
    rerunsWhileHeld: total(({ heldBy }) => Number(!!heldBy)),
    refused: total(({ result }) => Number(result?.outcome === "refused")),
    recorded: total((job) => job.events.length),
    stored: events.length,
    acknowledged: total(({ label }) => acknowledged.get(label)?.size ?? 0),
    torn: total(({ torn }) => torn.length),
    notStored: Object.fromEntries(notStored),
    admittedLost: total(admittedLoss),
    quarantines,
  };
  return { breaches, figures };
}
