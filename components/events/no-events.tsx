import { Radar, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { CodeBlock } from "../ui/code";
import { EmptyState } from "../ui/empty-state";

export function NoEvents({ filtered }: { filtered: boolean }): ReactNode {
  if (filtered) {
    return (
      <EmptyState icon={SearchX} title="No events match">
        Remove a filter to widen the search. An analysis id must match exactly.
      </EmptyState>
    );
  }
  return (
    <EmptyState icon={Radar} title="No events yet">
      Run any command under the collector, and what it tries appears here.
      <CodeBlock>sandbox-audit run -- cat /etc/hosts</CodeBlock>
    </EmptyState>
  );
}
