import Link from "next/link";
import type { ReactNode } from "react";
import type { AnalysisStatus } from "@/lib/events/types";
import { analysisPath } from "../paths";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import type { Tone } from "../ui/tone";

export const STATUS_LOOKS: Record<AnalysisStatus, { label: string; tone: Tone }> = {
  active: { label: "Active", tone: "info" },
  quarantined: { label: "Quarantined", tone: "high" },
  rejected: { label: "Rejected", tone: "critical" },
};

export function StatusBadge({ status }: { status: AnalysisStatus }): ReactNode {
  return <Badge tone={STATUS_LOOKS[status].tone}>{STATUS_LOOKS[status].label}</Badge>;
}

export function AnalysisName({ id, limit }: { id: string; limit?: number }): ReactNode {
  return (
    <Link href={analysisPath(id)} prefetch={false} className="link">
      <Code limit={limit}>{id}</Code>
    </Link>
  );
}
