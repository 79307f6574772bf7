import Link from "next/link";
import type { ReactNode } from "react";
import type { Collector, CollectorList } from "@/lib/console/runs/list-hosts";
import { visible } from "@/lib/text/visible";
import { formatCount } from "../format";
import { eventsPath } from "../paths";
import { Ago } from "../ui/ago";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { type Column, Table } from "../ui/table";

const UNKNOWN = <span className="whitespace-nowrap text-muted">unknown</span>;

const COLUMNS: Column<Collector>[] = [
  {
    title: "Host",
    cell: ({ host }) => (
      <Link href={eventsPath({ host })} prefetch={false} className="link">
        <Code limit={60}>{host}</Code>
      </Link>
    ),
  },
  { title: "Version", cell: ({ version }) => (version ? <Code limit={24}>{version}</Code> : UNKNOWN) },
  {
    title: "Token",
    kind: "detail",
    cell: ({ token_name, token_revoked }) => (
      <>
        {token_name ? <bdi>{visible(token_name)}</bdi> : UNKNOWN}{" "}
        {token_revoked && <Badge tone="medium">Revoked</Badge>}
      </>
    ),
  },
  { title: "Last contact", cell: ({ last_contact_at }) => <Ago iso={last_contact_at} /> },
];

export function CollectorTable({ collectors, total }: CollectorList): ReactNode {
  const empty = (
    <>
      No collector has reported yet. Run a job on the console&apos;s machine, or give another a collector
      token.
    </>
  );
  return (
    <>
      <Table
        label="Collectors"
        columns={COLUMNS}
        rows={collectors}
        keyOf={({ host }) => host}
        empty={empty}
      />
      {total > collectors.length && (
        <p className="text-xs text-muted">
          These are the {formatCount(collectors.length)} heard from most recently, of {formatCount(total)}{" "}
          hosts.
        </p>
      )}
    </>
  );
}
