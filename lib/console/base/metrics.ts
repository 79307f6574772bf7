import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { ATTEMPT_RESULTS } from "@/db/schema/values";
import { perProcess } from "./per-process";

/** No label takes its value from a request's text, so the number of series is bounded. */
export interface Metrics {
  registry: Registry;
  requests: Counter<"method" | "route" | "status">;
  requestSeconds: Histogram<"method" | "route">;
  requestsInFlight: Gauge;
  heldBodyBytes: Gauge;
  events: Counter<"result">;
  databaseUp: Gauge;
  databaseConnections: Gauge<"state">;
  openReviews: Gauge;
  webhookAttempts: Counter<"result">;
  webhookPending: Gauge;
  webhookOldestSeconds: Gauge;
}

function createMetrics(): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const named = <Label extends string>(
    name: string,
    help: string,
    ...labelNames: Label[]
  ): { name: string; help: string; labelNames: Label[]; registers: Registry[] } => ({
    name: `sandbox_audit_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const events = new Counter(named("events_total", "Events received, by what became of them.", "result"));
  for (const result of ["accepted", "duplicate", "rejected"]) events.inc({ result }, 0);
  const webhookAttempts = new Counter(
    named("webhook_attempts_total", "Attempts to send a webhook.", "result"),
  );
  for (const result of ATTEMPT_RESULTS) webhookAttempts.inc({ result }, 0);
  return {
    registry,
    events,
    webhookAttempts,
    requests: new Counter(named("http_requests_total", "Requests ended.", "method", "route", "status")),
    requestSeconds: new Histogram({
      ...named("http_request_duration_seconds", "From a request's headers to its end.", "method", "route"),
      buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30],
    }),
    requestsInFlight: new Gauge(named("http_requests_in_flight", "Requests under way.")),
    heldBodyBytes: new Gauge(named("http_held_body_bytes", "Room that request bodies have reserved.")),
    databaseUp: new Gauge(named("database_up", "1 when the database answered during this scrape.")),
    databaseConnections: new Gauge(
      named("database_connections", "Connections in use or idle, and queries waiting for one.", "state"),
    ),
    openReviews: new Gauge(named("open_reviews", "Review tasks with no verdict, across all replicas.")),
    webhookPending: new Gauge(named("webhook_pending", "Deliveries yet to be sent, across all replicas.")),
    webhookOldestSeconds: new Gauge(
      named("webhook_oldest_pending_seconds", "The age of the oldest of them."),
    ),
  };
}

export function metrics(): Metrics {
  return perProcess("metrics", createMetrics);
}
