import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { POSTGRES, skipPostgres } from "./postgres";
import { THOROUGH } from "./thorough";

export const EVENTS = "/api/senate/sandbox-audit/events";

export const DATABASES = [
  { database: "embedded", title: "the embedded database", skip: false },
  { database: "postgres", title: POSTGRES, skip: skipPostgres },
] as const;

/** For suites whose routes the browser tests already drive on the embedded database, which is slow to start. */
export const USUAL_DATABASES = DATABASES.filter(
  ({ database }) => THOROUGH || skipPostgres || database === "postgres",
);

/** A run of an analysis of its own, so that each test owns its data. */
export function newRun(fields: Record<string, unknown> = {}) {
  return {
    id: randomUUID(),
    analysis_id: `analysis-${randomUUID()}`,
    command: ["python", "job.py"],
    host: "worker.test",
    mode: "enforce",
    started_at: "2027-01-05T10:00:00.000Z",
    ...fields,
  };
}

export function event(seq: number, fields: Record<string, unknown> = {}) {
  const read = {
    kind: "fs_read",
    path_or_addr: `/data/${seq}`,
    severity: "info",
    allowed: true,
    blocked: false,
  };
  return { seq, ts: "2027-01-05T10:00:01.000Z", ...read, ...fields };
}

export const violation = (seq: number, severity = "high") =>
  event(seq, { severity, allowed: false, blocked: true });

export function expectProblem(
  reply: { status: number; headers: Headers; body: any },
  status: number,
  detail: RegExp,
) {
  expect(reply.body).toMatchObject({ status, detail: expect.stringMatching(detail) });
  expect(reply.status).toBe(status);
  expect(reply.headers.get("content-type")).toBe("application/problem+json");
}
