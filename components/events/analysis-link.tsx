import Link from "next/link";
import type { ReactNode } from "react";
import { eventsPath } from "../paths";
import { Code } from "../ui/code";

export function AnalysisLink({ id, limit }: { id: string; limit?: number }): ReactNode {
  return (
    <Link href={eventsPath({ analysis_id: id })} prefetch={false} className="link">
      <Code limit={limit}>{id}</Code>
    </Link>
  );
}
