import type { z } from "zod";
import type { Role } from "@/db/schema/values";
import { requestContext } from "../access/auth/request-context";
import { CLIENT_HEADER } from "../base/client-address";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { LIMITS } from "../base/limits";
import { requireRole } from "../base/roles";
import { runtime } from "../base/runtime";
import { bodyChunks, readJson } from "./body";
import { bodyBudget } from "./body-budget";
import { readQuery } from "./input";
import { problem, problemFor } from "./problem";
import { limitRate } from "./rate-limit";
import { refuseCrossSite } from "./same-origin";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;
type Method = (typeof METHODS)[number];

/** The roles of which the caller must hold one, or `public` for no sign-in. */
type Access = readonly Role[] | "public";

/** All that is known of an operation without running it. */
export interface Contract<Who = Access, Query = z.ZodObject, Body = z.ZodType, Reply = z.ZodType> {
  summary: string;
  /** What the reference should say beyond the schemas. */
  description?: string;
  access: Who;
  query?: Query;
  body?: Body;
  /** The schema that the API reference shows, when `body` is looser because the handler checks the rest. */
  documentedBody?: z.ZodType;
  /** The media types of a body that is not JSON. The handler reads it from `upload`. */
  bodyTypes?: readonly string[];
  maxBodyBytes?: number;
  reply: Reply;
  /** The media types of a reply that is not JSON. The handler gives a `Response`. */
  replyTypes?: readonly string[];
  /** The handler gives a `Response` that sends the browser elsewhere. */
  redirects?: true;
  /** Outside the rate limit. */
  unmetered?: true;
}

export function maxBodyBytesOf({ access, maxBodyBytes }: Contract): number {
  return maxBodyBytes ?? (access === "public" ? LIMITS.publicBodyBytes : LIMITS.bodyBytes);
}

interface Call<Who, Query, Body> {
  ctx: Who extends "public" ? undefined : Context;
  /** The `[id]` of the route's path, decoded. */
  id: string;
  /** Every parameter of the path. */
  params: PathParameters;
  query: z.output<Query>;
  body: z.output<Body>;
  /** A body of one of `bodyTypes` in pieces: unzipped, and held to `maxBodyBytes`. */
  upload: AsyncIterable<Uint8Array>;
  headers: Headers;
  request: Request;
}

type PathParameters = { id?: string; [name: string]: unknown };
type Handler = (request: Request, segment: { params: Promise<PathParameters> }) => Promise<Response>;
export type Operation = Handler & { contract?: Contract };

/** Authenticates, checks the rate and the role, parses, calls `handle`, and turns any failure into a problem document. */
export function operation<
  const Who extends Access,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Reply extends z.ZodType,
>(
  contract: Contract<Who, Query, Body, Reply>,
  handle: (call: Call<Who, Query, Body>) => Promise<z.output<Reply> | Response>,
): Operation {
  const handler: Handler = async (request, segment) => {
    const { headers, method } = request;
    const share = bodyBudget().open();
    try {
      const ctx = await authorise(headers, contract);
      if (method !== "GET" && method !== "HEAD" && ctx?.actor.kind !== "token") {
        refuseCrossSite(headers, runtime().origin);
      }

      const maxBytes = maxBodyBytesOf(contract);
      const query = contract.query && readQuery(request, contract.query);
      const body = contract.body && parse(contract.body, await readJson(request, maxBytes, share));
      const upload: AsyncIterable<Uint8Array> = bodyChunks(request, maxBytes);
      const params = (await segment.params) ?? {};
      const call = { ctx, id: params.id ?? "", params, query, body, upload, headers, request } as Call<
        Who,
        Query,
        Body
      >;
      const reply = await handle(call);
      if (reply instanceof Response) return reply;
      if (reply === undefined) return new Response(null, { status: 204 });
      return Response.json(reply, { headers: { "cache-control": "no-store" } });
    } catch (error) {
      return problemFor(error, headers);
    } finally {
      share.release();
    }
  };
  return Object.assign(handler, { contract });
}

async function authorise(headers: Headers, { access, unmetered }: Contract): Promise<Context | undefined> {
  const address = headers.get(CLIENT_HEADER) ?? "unknown";
  const rate = unmetered ? 0 : runtime().rateLimit;
  if (access === "public") return void limitRate(address, rate);
  // Only failures count against an address, so a stranger cannot shut out the collectors that share it.
  const ctx = await requestContext(headers).catch((error: unknown) => {
    if (error instanceof AppError && error.code === "unauthenticated") limitRate(address, rate);
    throw error;
  });
  limitRate(ctx.actor, rate);
  requireRole(ctx.actor, ...access);
  return ctx;
}

/** A handler for every method, so that a wrong one gets a problem document too. */
export function route(operations: Partial<Record<Method, Operation>>): Record<Method, Operation> {
  const allow = Object.keys(operations).join(", ");
  const refuse: Handler = async ({ method }) =>
    allow
      ? problem("method_not_allowed", `This route takes ${allow}, not ${method}.`, { allow })
      : problem("not_found", "There is no such API route.");
  const handlers = METHODS.map((method) => [method, operations[method] ?? refuse]);
  return Object.fromEntries(handlers) as Record<Method, Operation>;
}
