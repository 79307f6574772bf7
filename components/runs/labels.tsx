import type { ReactNode } from "react";
import { Code } from "../ui/code";
import { Fact } from "../ui/facts";

export function LabelsFact({ labels }: { labels: Record<string, string> }): ReactNode {
  const entries = Object.entries(labels);
  if (entries.length === 0) return null;
  return (
    <Fact name="Labels">
      <span className="flex flex-wrap gap-x-3">
        {entries.map(([key, value]) => (
          <Code key={key} limit={120}>{`${key}=${value}`}</Code>
        ))}
      </span>
    </Fact>
  );
}
