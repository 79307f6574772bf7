import type { ReactNode } from "react";
import { doingOf, OMISSION_WORDS, type Omission } from "@/lib/policy/suggest/omissions";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { ListTable } from "../ui/list-table";

export function LeftOutTable({ omissions }: { omissions: Omission[] }): ReactNode {
  return (
    <ListTable
      label="Left out"
      rows={omissions.map((omission, index) => ({ ...omission, id: String(index) }))}
      columns={[
        {
          header: "Severity",
          className: "w-24",
          cell: ({ severity }) => <SeverityBadge severity={severity} />,
        },
        {
          header: "The job tried to",
          cell: (omission) => (
            <>
              {doingOf(omission)} <Code limit={120}>{omission.target}</Code>
              <p className="text-xs text-muted first-letter:uppercase">{OMISSION_WORDS[omission.reason]}</p>
            </>
          ),
        },
        {
          header: "Times",
          className: "w-18 text-right tabular-nums",
          cell: ({ count }) => count.toLocaleString("en"),
        },
      ]}
    />
  );
}
