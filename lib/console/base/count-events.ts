import type { IngestReply } from "@/lib/events/types";
import { metrics } from "./metrics";

export function countEvents(reply: IngestReply): IngestReply {
  const { events } = metrics();
  events.inc({ result: "accepted" }, reply.accepted);
  events.inc({ result: "duplicate" }, reply.duplicates);
  events.inc({ result: "rejected" }, reply.rejected.length);
  return reply;
}
