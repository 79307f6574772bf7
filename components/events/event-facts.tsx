import type { ReactNode } from "react";
import type { StoredEvent } from "@/lib/events/stored";
import { formatCommand } from "../format";
import { Code } from "../ui/code";
import { Fact } from "../ui/facts";

const COMMAND_LIMIT = 400;

export function Command({ argv }: { argv: readonly string[] }): ReactNode {
  return <Code limit={COMMAND_LIMIT}>{formatCommand(argv)}</Code>;
}

/** Rows of `Facts`: who made the attempt, and which rule judged it. */
export function EventFacts({ event: { raw_detail, pid, rule } }: { event: StoredEvent }): ReactNode {
  // Any sender may have filled in the detail, so its declared types are not to be trusted.
  const argv: unknown = raw_detail?.argv ?? [raw_detail?.program];
  const words = Array.isArray(argv) ? argv.filter((word) => typeof word === "string") : [];
  const { self_reported, file, line } = raw_detail ?? {};
  const source = typeof file === "string" && file + (typeof line === "number" ? `:${line}` : "");
  return (
    <>
      <Fact name="Origin">
        {self_reported === true && "Self-reported by hooks inside the job, which can evade or forge them"}
      </Fact>
      <Fact name="Source">{self_reported === true && source && <Code>{source}</Code>}</Fact>
      <Fact name="Process">
        {(words.length > 0 || pid !== undefined) && (
          <>
            <Command argv={words} />{" "}
            {pid !== undefined && <span className="whitespace-nowrap text-muted">pid {pid}</span>}
          </>
        )}
      </Fact>
      <Fact name="Rule">{rule && <Code>{rule}</Code>}</Fact>
    </>
  );
}
