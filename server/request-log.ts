import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { CLIENT_HEADER } from "@/lib/console/base/client-address";
import { log } from "@/lib/console/base/log";
import { metrics } from "@/lib/console/base/metrics";
import { openRequests, REQUEST_ID_HEADER, type RequestNotes } from "@/lib/console/base/request-notes";
import { KNOWN_METHOD } from "./screen";

/** As nginx has it: the client left before the reply was complete. */
const CLIENT_LEFT = 499;
const ROUTINE = /^\/(api\/health|api\/metrics|_next\/static|icon\.svg)$/;

/** Gives the request an id, and logs and counts it at its end. `route` is a pattern, never the client's text. */
export function observeRequest(request: IncomingMessage, response: ServerResponse, route: string): void {
  const started = performance.now();
  const id = randomUUID();
  const notes: RequestNotes = {};
  const method = KNOWN_METHOD.test(request.method ?? "") ? request.method : "other";
  // A query may hold a one-time link's token.
  const path = request.url?.replace(/[?#].*/s, "").slice(0, 300);
  request.headers[REQUEST_ID_HEADER] = id;
  response.setHeader(REQUEST_ID_HEADER, id);
  openRequests().set(id, notes);

  function end(): void {
    request.socket.off("close", end);
    if (!openRequests().delete(id)) return;
    const ms = performance.now() - started;
    const status = response.writableEnded ? response.statusCode : CLIENT_LEFT;
    metrics().requests.inc({ method, route, status });
    metrics().requestSeconds.observe({ method, route }, ms / 1000);

    const { actor, problem, err } = notes;
    const quiet = status < 400 && ROUTINE.test(route);
    const level = status === 500 ? "error" : err ? "warn" : quiet ? "debug" : "info";
    const fields = {
      request_id: id,
      method,
      path,
      route,
      status,
      duration_ms: Math.round(ms * 10) / 10,
      client: request.headers[CLIENT_HEADER],
      actor: actor && `${actor.kind}:${actor.id}`,
      problem,
      err,
    };
    log[level](fields, "request");
  }
  response.once("close", end);
  // A pipelined request whose turn never comes gets no event of its own.
  if (!response.socket) request.socket.setMaxListeners(0).once("close", end);
}
