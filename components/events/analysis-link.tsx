import Link from "next/link";
import type { ReactNode } from "react";
import { analysisPath } from "../paths";
import { Code } from "../ui/code";

export function AnalysisLink({ id, limit }: { id: string; limit?: number }): ReactNode {
  return (
    <Link href={analysisPath(id)} prefetch={false} className="link">
      <Code limit={limit}>{id}</Code>
    </Link>
  );
}
