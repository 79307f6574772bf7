import { perProcess } from "./per-process";
import type { Actor } from "./roles";

/** The listener sets this on every request and its reply, over whatever the client sent. */
export const REQUEST_ID_HEADER = "x-request-id";

/** What the app learns about a request, for the line that the listener logs at its end. */
export interface RequestNotes {
  actor?: Actor;
  problem?: string;
  err?: unknown;
}

/** The requests that are under way, by id. */
export function openRequests(): Map<string, RequestNotes> {
  return perProcess("open requests", () => new Map());
}

/** False when the request has ended, so that nothing more will be logged for it. */
export function noteRequest(headers: Headers, notes: RequestNotes): boolean {
  const open = openRequests().get(headers.get(REQUEST_ID_HEADER) ?? "");
  return open !== undefined && Boolean(Object.assign(open, notes));
}
