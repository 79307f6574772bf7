import { FlaskConical } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Rollout } from "@/lib/console/reviews/rollout/report";
import { counted } from "@/lib/text/counted";
import { formatCount } from "../format";
import { POLICIES_PATH, type Query } from "../paths";
import { Code } from "../ui/code";
import { EmptyState } from "../ui/empty-state";
import { Notice } from "../ui/notice";
import { Section } from "../ui/panel";
import { Time } from "../ui/time";
import { CauseTable } from "./cause-table";
import { HostTable } from "./host-table";

const HOSTS_SHOWN = 500;

export function RolloutView({ rollout, query }: { rollout: Rollout; query: Query }): ReactNode {
  const { dry_runs, would_quarantine, causes, more_causes, hosts, counted_since } = rollout;
  if (dry_runs === 0) return <NoDryRuns filtered={Object.keys(query).length > 0} />;
  const share = would_quarantine > 0 ? formatCount(would_quarantine) : "None";
  const aside = (text: string): ReactNode => <span className="text-xs text-muted">{text}</span>;
  return (
    <>
      <Notice
        tone={would_quarantine > 0 ? "high" : "good"}
        title={`${share} of ${counted(dry_runs, "dry run")} would have been quarantined.`}
      >
        {counted_since && (
          <>
            Only the newest are counted, those since <Time iso={counted_since} />.{" "}
          </>
        )}
        To switch a host over, list it under <Code>rollout.enforce.hosts</Code> in its{" "}
        <Link href={POLICIES_PATH} prefetch={false} className="underline underline-offset-2">
          policy
        </Link>
        .
      </Notice>
      {causes.length > 0 && (
        <Section
          title="Causes"
          aside={aside(
            more_causes ? `The ${causes.length} with the most runs` : "A run counts under each of its causes",
          )}
        >
          <CauseTable causes={causes} />
        </Section>
      )}
      <Section
        title="Hosts"
        aside={
          hosts.length > HOSTS_SHOWN &&
          aside(`The ${HOSTS_SHOWN} least ready of ${formatCount(hosts.length)}`)
        }
      >
        <HostTable hosts={hosts.slice(0, HOSTS_SHOWN)} query={query} />
      </Section>
    </>
  );
}

function NoDryRuns({ filtered }: { filtered: boolean }): ReactNode {
  return (
    <EmptyState icon={FlaskConical} title={filtered ? "No dry runs match" : "No dry runs yet"}>
      {filtered ? (
        <p>Widen the time range or clear the filters. Policy, host and label must match exactly.</p>
      ) : (
        <p>
          Run a job with <Code>sandbox-audit run --dry-run -- COMMAND</Code>. Nothing is stopped, and what
          would have been shows here.
        </p>
      )}
    </EmptyState>
  );
}
