import type { ReactNode } from "react";
import type { Review } from "@/lib/console/records/review";
import { visible } from "@/lib/text/visible";
import { EventSentence } from "../events/event-sentence";
import { shortenMiddle } from "../format";

export function TaskSentence({ task, home }: { task: Review; home: string | null }): ReactNode {
  if (task.cause) return <EventSentence event={task.cause} home={home} />;
  return (
    <span className="wrap-anywhere">
      Quarantined by hand: <bdi>{shortenMiddle(visible((task.reason ?? "").replace(/\s+/g, " ")), 160)}</bdi>
    </span>
  );
}
