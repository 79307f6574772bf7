import Link from "next/link";
import type { ReactNode } from "react";
import type { Approval } from "@/lib/console/records/approval";
import { approvalPath } from "../paths";
import { Code } from "../ui/code";
import { Panel } from "../ui/panel";
import { Outcome, Wish } from "./approval-words";

export function ApprovalList({ approvals }: { approvals: Approval[] }): ReactNode {
  return (
    <Panel>
      <ul className="divide-y">
        {approvals.map((approval) => (
          <li key={approval.id} className="relative flex flex-col gap-1.5 px-4 py-3 hover:bg-sunken">
            <Link href={approvalPath(approval.id)} prefetch={false} className="after:absolute after:inset-0">
              <Wish approval={approval} />, in <Code limit={60}>{approval.analysis_id}</Code>
            </Link>
            <Outcome approval={approval} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
