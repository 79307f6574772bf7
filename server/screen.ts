import type { IncomingMessage } from "node:http";
import { CLIENT_HEADER } from "@/lib/console/base/client-address";
import { problem, problemFor } from "@/lib/console/http/problem";
import { limitRate } from "@/lib/console/http/rate-limit";
import { CROSS_SITE, isCrossSite } from "@/lib/console/http/same-origin";
import type { Environment } from "./environment";

export const KNOWN_METHOD = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/;

/** Refuses what Next would answer with a bare error before any route could. */
export function screen(
  { method = "", url = "", headers }: IncomingMessage,
  { publicOrigin, rateLimit }: Environment,
): Response | undefined {
  if (!KNOWN_METHOD.test(method)) return problem("method_not_allowed", `No route takes ${method}.`);
  if (!url.startsWith("/")) return problem("bad_request", "The request's target must be a path.");
  // A server action is a POST to a page. Routes check for themselves, since they let tokens through.
  const mayBeAction = method === "POST" && (!url.startsWith("/api/") || "next-action" in headers);
  if (mayBeAction && isCrossSite((name) => headers[name]?.toString(), publicOrigin)) {
    return problem("forbidden", CROSS_SITE);
  }
  try {
    decodeURIComponent(url.replace(/\?.*/s, ""));
  } catch {
    return problem("bad_request", "The path has a malformed percent escape.");
  }
  try {
    // Routes count for themselves, by who is asking.
    if (mayBeAction || !/^\/(api|_next\/static)\//.test(url))
      limitRate(String(headers[CLIENT_HEADER]), rateLimit);
    return undefined;
  } catch (error) {
    return problemFor(error);
  }
}
