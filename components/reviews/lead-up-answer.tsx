import Link from "next/link";
import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import { withTilde } from "@/lib/events/describe";
import { hasImportTime } from "@/lib/events/imported";
import type { StoredEvent } from "@/lib/events/stored";
import type { EventKind } from "@/lib/events/types";
import { EventSentence } from "../events/event-sentence";
import { formatCommand, formatDuration } from "../format";
import { eventsPath } from "../paths";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Answer } from "./answer";

const VERBS: Partial<Record<EventKind, string>> = {
  fs_read: "read",
  fs_write: "write",
  process_exec: "run",
  net_connect: "connect",
  net_listen: "listen",
  dns_query: "look up",
};

/** Terser than the event's sentence, so that five fit beside the other answers. */
function Step({ event, run }: { event: StoredEvent; run: Run }): ReactNode {
  const verb = VERBS[event.kind];
  if (!verb) {
    return (
      <span className="col-span-2">
        <EventSentence event={event} home={run.home} />
      </span>
    );
  }
  const argv: unknown = event.kind === "process_exec" && event.raw_detail?.argv;
  const target = Array.isArray(argv)
    ? formatCommand(argv.map(String))
    : withTilde(event.path_or_addr, run.home);
  return (
    <>
      <span className="text-muted">{verb}</span>
      <span>
        <Code limit={38}>{target}</Code>{" "}
        {!event.allowed && <Badge tone={event.severity}>{event.blocked ? "Blocked" : "Not blocked"}</Badge>}
      </span>
    </>
  );
}

interface Props {
  events: StoredEvent[];
  cause: StoredEvent | null;
  run: Run;
}

export function LeadUpAnswer({ events, cause, run }: Props): ReactNode {
  const when = ({ ts, raw_detail }: StoredEvent): string => {
    if (hasImportTime({ raw_detail }) || (cause && hasImportTime(cause))) return "no time";
    return cause
      ? `${ts < cause.ts ? "−" : ""}${formatDuration(Date.parse(cause.ts) - Date.parse(ts))}`
      : `+${formatDuration(Date.parse(ts) - Date.parse(run.started_at))}`;
  };
  return (
    <Answer
      title={cause ? "Just before" : "Last seen doing"}
      aside={
        <Link href={eventsPath({ run_id: run.id })} prefetch={false} className="link">
          All events
        </Link>
      }
    >
      {events.length === 0 ? (
        <p className="text-muted">
          {cause ? "Nothing was recorded before this attempt." : "Nothing was recorded."}
        </p>
      ) : (
        <ol className="grid grid-cols-[auto_auto_minmax(0,1fr)] gap-x-2.5 gap-y-1">
          {events.map((event) => (
            <li key={event.id} className="col-span-3 grid grid-cols-subgrid items-baseline">
              <span className="text-right text-xs whitespace-nowrap text-muted tabular-nums">
                {when(event)}
              </span>
              <Step event={event} run={run} />
            </li>
          ))}
        </ol>
      )}
    </Answer>
  );
}
