import { encodeCursor } from "@/lib/console/base/paging";
import type { TestConsole } from "@/tests/support/console";
import { query } from "@/tests/support/postgres";
import { median } from "../statistics";
import { API, call, millisecondsOf } from "./http";
import { type Case, progress, type Result, type Settings, type Site } from "./site";
import { RARE_TERM, runsSql, SPAN_MS, START } from "./workload";

const MAX_SLOWDOWN = 2;
const MIN_SPEED_UP = 30;
const WARM_UP_ROUNDS = 5;

export type Read = [title: string, route: string, parameters?: Record<string, string>];

const partWay = (fraction: number): string => new Date(START + SPAN_MS * fraction + 12_345).toISOString();
const RANGE = { since: partWay(0.21), until: partWay(0.47) };
const ONE_TARGET = "/opt/venv/lib/python3.12/site-packages/package_4/module_100.py";

const titled = (what: string, route: string, filters: Record<string, string>[]): Read[] =>
  filters.map((parameters) => {
    const shown = Object.entries(parameters).map(([name, value]) =>
      value.length > 20 ? name : `${name}=${value}`,
    );
    return [`${what}: \`${shown.join("&")}\``, route, parameters];
  });

/** One of the first runs, which both sizes have. */
async function oldRun(site: Site, app: TestConsole): Promise<string> {
  return (await query(String(app.databaseUrl), runsSql(site.shapes.small, 100, 1)))[0].id;
}

/** A case that times each read at both sizes in turn. */
function scaling(readsOf: (runId: string) => Read[], hasTarget = true): Case {
  return (site, settings) =>
    site.withConsole("small", (small) =>
      site.withConsole("large", async (large) => {
        const results: Result[] = [];
        for (const read of readsOf(await oldRun(site, small))) {
          const [before = NaN, after = NaN] = await timeInTurn([small, large], read, settings);
          const figures = `${before.toFixed(1)} ms, then ${after.toFixed(1)} ms`;
          const target = { text: `at most ${MAX_SLOWDOWN}`, met: after / before <= MAX_SLOWDOWN };
          const result = `${(after / before).toFixed(2)} times`;
          progress(`  ${read[0]}: ${figures}`);
          results.push({ title: read[0], figures, result, target: hasTarget ? target : undefined });
        }
        return results;
      }),
    );
}

export async function timeInTurn(
  apps: TestConsole[],
  [title, route, parameters]: Read,
  settings: Settings,
): Promise<number[]> {
  const path = `${route.startsWith("/") ? route : `${API}/${route}`}?${new URLSearchParams(parameters)}`;
  const turns = [];
  for (const app of apps) {
    const token = await app.createToken("reader");
    const reply = await call(app.url + path, token);
    const isEmpty = /^\{"(events":\[\]|total":0,)/.test(reply);
    if (isEmpty && !title.includes("no match") && settings.scale >= 1)
      throw new Error(`${title} matches nothing.`);
    turns.push({ read: () => call(app.url + path, token), times: [] as number[] });
  }
  for (let round = -WARM_UP_ROUNDS; round < (settings.rounds ?? 21); round++) {
    for (const { read, times } of round % 2 ? turns : turns.toReversed()) {
      const time = await millisecondsOf(read);
      if (round >= 0) times.push(time);
    }
  }
  return turns.map(({ times }) => median(times));
}

export const pages = scaling(() => [
  ["first page", "events"],
  ["deep page, 90% down", "events", { cursor: encodeCursor([partWay(0.1), 0]) }],
  ["the whole HTML page", "/senate/sandbox-audit"],
]);

export const filters = scaling((run_id) => [
  ...titled("filter", "events", [
    { analysis_id: "analysis-7" },
    { run_id },
    { severity: "critical" },
    { severity: "high,critical" },
    { kind: "dns_query" },
    { blocked: "true" },
    { host: "worker-3.test" },
    { mode: "dry-run" },
    { label: "team=team-2" },
    { label: "ticket=T-42" },
    { target: ONE_TARGET },
    { rule: "network.mode" },
    RANGE,
    { analysis_id: "analysis-7", kind: "net_connect", blocked: "true" },
    { host: "worker-3.test", severity: "medium", ...RANGE },
    { label: "team=team-2", kind: "net_connect" },
  ]),
  ...titled("filter, no match", "events", [
    { mode: "dry-run", blocked: "true" },
    { label: "team=nobody" },
    { rule: "unknown" },
  ]),
]);

export const search = scaling(() => [
  ["rare search term", "events", { q: RARE_TERM }],
  ["rare search term, the whole HTML page", "/senate/sandbox-audit", { q: RARE_TERM }],
  ["common search term", "events", { q: "site-packages" }],
  ["search term of one much-read file", "events", { q: "module_100.py" }],
  ["search term in one analysis", "events", { q: ".netrc", analysis_id: "analysis-7" }],
  ["search term, no match", "events", { q: "nowhere-at-all" }],
]);

export const facets = scaling(() => [
  ["facets and histogram", "overview"],
  ...titled("facets", "overview", [{ analysis_id: "analysis-7" }, { severity: "medium", ...RANGE }]),
]);

/** These read every matching event or target, up to a cap, so their time follows the number of matches. */
export const matches = scaling(
  (run_id) => [
    ...titled("facets", "overview", [
      { run_id },
      { label: "ticket=T-42" },
      { target: ONE_TARGET },
      { rule: "scratch" },
    ]),
    ...titled("summary", "summary", [{ label: "ticket=T-42" }, { severity: "medium" }]),
    ["search term of one old run's files", "events", { q: `/job-${run_id.slice(0, 8)}/` }],
  ],
  false,
);

export const overview = scaling(() =>
  titled("the overview page", "/senate/overview", [{ days: "7" }, { days: "30" }]),
);

const summaryScaling = scaling(() => [
  ["summary", "summary"],
  ...titled("summary", "summary", [RANGE, { label: "team=team-2" }]),
]);

const GROUP_BY = "select severity, kind, blocked, sum(count) from sandbox_audit_event group by 1, 2, 3";

export const summary: Case = async (site, settings) => [
  ...(await summaryScaling(site, settings)),
  await site.withConsole("large", async (app) => {
    const recount = (): Promise<{ sum: string }[]> => query(String(app.databaseUrl), GROUP_BY);
    const total = (await recount()).reduce((all, { sum }) => all + Number(sum), 0);
    const { body } = await app.api(`${API}/summary`);
    if (body.total !== total) throw new Error(`The summary counts ${body.total}, and the events ${total}.`);

    const plain = median([
      await millisecondsOf(recount),
      await millisecondsOf(recount),
      await millisecondsOf(recount),
    ]);
    const [served = NaN] = await timeInTurn([app], ["summary", "summary"], settings);
    return {
      title: "summary against a plain GROUP BY",
      figures: `${served.toFixed(1)} ms; GROUP BY ${plain.toFixed(0)} ms`,
      result: `${(plain / served).toFixed(0)} times faster`,
      target: { text: `at least ${MIN_SPEED_UP}`, met: plain / served >= MIN_SPEED_UP },
    };
  }),
];
