import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import { isImported } from "@/lib/events/imported";
import { formatCommand } from "../format";
import { Code } from "../ui/code";
import { Fact } from "../ui/facts";

/** The run's command, or the file that it was imported from. */
export function JobFact({
  run,
  limit,
  children,
}: {
  run: Run;
  limit: number;
  children?: ReactNode;
}): ReactNode {
  if (!isImported(run)) {
    return (
      <Fact name="Job">
        <Code limit={limit}>{formatCommand(run.command)}</Code> {children}
      </Fact>
    );
  }
  const [, file = "-"] = run.command;
  return <Fact name="File">{file === "-" ? "Sent with no name" : <Code limit={limit}>{file}</Code>}</Fact>;
}
