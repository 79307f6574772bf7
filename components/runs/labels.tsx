import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import { shownLabelsOf } from "@/lib/events/imported";
import { Code } from "../ui/code";
import { Fact } from "../ui/facts";

export function LabelsFact({ run }: { run: Run }): ReactNode {
  const entries = shownLabelsOf(run);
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
