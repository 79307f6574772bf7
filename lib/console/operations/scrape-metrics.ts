import { eq } from "drizzle-orm";
import { reviews } from "@/db/schema";
import { within } from "../base/deadline";
import { metrics } from "../base/metrics";
import { openRequests } from "../base/request-notes";
import { database, runtime } from "../base/runtime";
import { bodyBudget } from "../http/body-budget";
import { readBacklog } from "../webhooks/backlog";

// Prometheus gives up after ten seconds by default.
const DATABASE_TIMEOUT_MS = 5000;

/** This replica's metrics as Prometheus text. It answers without the database too. */
export async function scrapeMetrics(): Promise<Response> {
  const { registry, databaseConnections, databaseUp, heldBodyBytes, openReviews, requestsInFlight } =
    metrics();
  const { totalCount, idleCount, waitingCount } = runtime().pool;
  databaseConnections.set({ state: "busy" }, totalCount - idleCount);
  databaseConnections.set({ state: "idle" }, idleCount);
  databaseConnections.set({ state: "waiting" }, waitingCount);
  requestsInFlight.set(openRequests().size);
  heldBodyBytes.set(bodyBudget().heldBytes);

  const db = database();
  const counting = Promise.all([db.$count(reviews, eq(reviews.status, "open")), readBacklog(db)]);
  const [open, backlog] = (await within(DATABASE_TIMEOUT_MS, counting).catch(() => undefined)) ?? [];
  databaseUp.set(open === undefined ? 0 : 1);
  openReviews.set(open ?? NaN);
  metrics().webhookPending.set(backlog?.pending ?? NaN);
  metrics().webhookOldestSeconds.set(backlog?.oldestSeconds ?? NaN);
  return new Response(await registry.metrics(), {
    headers: { "content-type": registry.contentType, "cache-control": "no-store" },
  });
}
