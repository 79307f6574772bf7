import Link from "next/link";
import type { ReactNode } from "react";
import type { Exception } from "@/lib/console/records/exception";
import { exceptionPath, groundsPath } from "../paths";
import { Ago } from "../ui/ago";
import { Panel } from "../ui/panel";
import { Person } from "../ui/person";
import { CautionBadges, StatusBadge } from "./exception-marks";
import { ExceptionSentence } from "./exception-sentence";

function Row({ exception, linksTask }: { exception: Exception; linksTask: boolean }): ReactNode {
  const { id, status, proposed_by, created_at, cause_severity, review_id } = exception;
  return (
    <li className="relative flex flex-col gap-1.5 px-4 py-3 hover:bg-sunken">
      <Link href={exceptionPath(id)} prefetch={false} className="after:absolute after:inset-0">
        <ExceptionSentence exception={exception} />
      </Link>
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 text-xs text-muted">
        <StatusBadge status={status} />
        <CautionBadges exception={exception} />
        <p className="min-w-0">
          Proposed by <Person name={proposed_by} /> <Ago iso={created_at} />
          {cause_severity && `, after a ${cause_severity} violation`}.{" "}
          {linksTask && (
            <Link href={groundsPath(exception)} prefetch={false} className="link relative">
              {review_id ? "Its task" : "Its request"}
            </Link>
          )}
        </p>
      </div>
    </li>
  );
}

export function ExceptionList({
  exceptions,
  linksTask = true,
}: {
  exceptions: Exception[];
  linksTask?: boolean;
}): ReactNode {
  return (
    <Panel>
      <ul className="divide-y">
        {exceptions.map((exception) => (
          <Row key={exception.id} exception={exception} linksTask={linksTask} />
        ))}
      </ul>
    </Panel>
  );
}
