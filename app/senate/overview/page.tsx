import Link from "next/link";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { formatCount, formatDuration } from "@/components/format";
import {
  eventsPath,
  OVERVIEW_PATH,
  REVIEWS_PATH,
  reviewsPath,
  RUNS_PATH,
  withQuery,
} from "@/components/paths";
import { RunsByDay } from "@/components/runs/runs-by-day";
import { Ago } from "@/components/ui/ago";
import { BadFilter } from "@/components/ui/bad-filter";
import { Code } from "@/components/ui/code";
import { type Figure, Figures } from "@/components/ui/figures";
import { PageHeader } from "@/components/ui/page-header";
import { Panel, Section } from "@/components/ui/panel";
import { TabLink } from "@/components/ui/tab-link";
import { AppError } from "@/lib/console/base/errors";
import { type Activity, readActivity } from "@/lib/console/operations/activity";
import { counted } from "@/lib/text/counted";

const PERIODS = [7, 30, 90];
const NONE = "None";

function figuresOf({ since, days, open, decided }: Activity): Figure[] {
  const closed = { status: "closed", decided_since: since };
  const time = (ms: number | null): string => (ms === null ? NONE : formatDuration(ms));
  return [
    {
      label: "Runs",
      value: formatCount(days.reduce((sum, { total }) => sum + total, 0)),
      href: withQuery(RUNS_PATH, { since }),
    },
    {
      label: "Open tasks",
      value: formatCount(open.count),
      tone: open.count > 0 ? "high" : undefined,
      href: REVIEWS_PATH,
    },
    { label: "Oldest open task", value: time(open.oldestAgeMs), href: REVIEWS_PATH },
    { label: "Verdicts", value: formatCount(decided.count), href: reviewsPath(closed) },
    { label: "Median time to a verdict", value: time(decided.medianMs), href: reviewsPath(closed) },
    {
      label: "False positives",
      value: decided.count > 0 ? `${Math.round((100 * decided.falsePositives) / decided.count)}%` : NONE,
      href: reviewsPath({ ...closed, verdict: "false_positive" }),
    },
  ];
}

function Rows({
  rows,
  empty,
}: {
  rows: { name: string; href: string; aside: ReactNode }[];
  empty: string;
}): ReactNode {
  if (rows.length === 0) return <Panel className="px-4 py-3 text-muted">{empty}</Panel>;
  return (
    <Panel>
      <ul className="divide-y">
        {rows.map(({ name, href, aside }) => (
          <li key={name}>
            <Link
              href={href}
              prefetch={false}
              className="flex items-baseline justify-between gap-4 px-4 py-2 hover:bg-sunken"
            >
              <Code limit={60}>{name}</Code>
              <span className="shrink-0 text-xs text-muted tabular-nums">{aside}</span>
            </Link>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function ActivityView({ activity }: { activity: Activity }): ReactNode {
  const { since, days, noise, silentHosts } = activity;
  return (
    <>
      <Figures figures={figuresOf(activity)} />
      <Section title="Runs by outcome">
        <RunsByDay days={days} />
      </Section>
      <div className="grid gap-4 lg:grid-cols-2">
        {(["rule", "target"] as const).map((by) => (
          <Section
            key={by}
            title={`Noisiest ${by}s`}
            aside={<span className="text-xs text-muted">Medium and above</span>}
          >
            <Rows
              empty="Nothing above low was recorded in this period."
              rows={noise[by].top.map(({ key, count, runs }) => ({
                name: key,
                href: eventsPath({ since, severity: noise.severities.join(), [by]: key }),
                aside: `${noise[by].exact ? "" : "At least "}${counted(count, "attempt")} in ${counted(runs, "run")}`,
              }))}
            />
          </Section>
        ))}
      </div>
      <Section
        title="Silent hosts"
        aside={
          silentHosts.count > 0 && (
            <span className="text-xs text-muted">{counted(silentHosts.count, "host")}</span>
          )
        }
      >
        <Rows
          empty="Every host that ran a job in this period has been heard from within a day."
          rows={silentHosts.latest.map(({ host, lastHeardAt }) => ({
            name: host,
            href: withQuery(RUNS_PATH, { host }),
            aside: (
              <>
                Last heard <Ago iso={lastHeardAt} />
              </>
            ),
          }))}
        />
      </Section>
    </>
  );
}

export default async function OverviewPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(OVERVIEW_PATH, query));
  const activity = await attempt(() => readActivity(ctx, query));
  if (activity instanceof AppError) return <BadFilter message={activity.message} resetPath={OVERVIEW_PATH} />;
  return (
    <>
      <PageHeader title="Overview">How jobs are ending, and whether reviews keep up.</PageHeader>
      <nav aria-label="Period" className="flex gap-4 border-b">
        {PERIODS.map((days) => (
          <TabLink
            key={days}
            href={withQuery(OVERVIEW_PATH, { days: String(days) })}
            current={days === activity.days.length}
          >
            {days} days
          </TabLink>
        ))}
      </nav>
      <ActivityView activity={activity} />
    </>
  );
}
