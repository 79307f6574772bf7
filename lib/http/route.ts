import type { z } from "zod";
import { requestContext } from "@/lib/auth/request-context";
import { requireRole, type Role } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { parse } from "@/lib/errors";
import { runtime } from "@/lib/runtime";
import { readJson, readQuery } from "./input";
import { problem, problemFor } from "./problem";
import { refuseCrossSite } from "./same-origin";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;
type Method = (typeof METHODS)[number];

const DEFAULT_MAX_BODY_BYTES = 2 ** 20;

/** The roles of which the caller must hold one, or `public` for no sign-in. */
type Access = readonly Role[] | "public";

/** All that is known of an operation without running it. */
export interface Contract<Who = Access, Query = z.ZodObject, Body = z.ZodType, Reply = z.ZodType> {
  summary: string;
  access: Who;
  query?: Query;
  body?: Body;
  maxBodyBytes?: number;
  reply: Reply;
}

interface Call<Who, Query, Body> {
  ctx: Who extends "public" ? undefined : Context;
  /** The `[id]` of the route's path, decoded. */
  id: string;
  /** Every parameter of the path. */
  params: PathParameters;
  query: z.output<Query>;
  body: z.output<Body>;
  headers: Headers;
  request: Request;
}

type PathParameters = { id?: string; [name: string]: unknown };
type Handler = (request: Request, segment: { params: Promise<PathParameters> }) => Promise<Response>;
export type Operation = Handler & { contract?: Contract };

/** Authenticates, checks the role, parses, calls `handle`, and turns any failure into a problem document. */
export function operation<
  const Who extends Access,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Reply extends z.ZodType,
>(
  contract: Contract<Who, Query, Body, Reply>,
  handle: (call: Call<Who, Query, Body>) => Promise<z.output<Reply>>,
): Operation {
  const handler: Handler = async (request, segment) => {
    try {
      const { headers, method } = request;
      const ctx = await authorise(headers, contract.access);
      if (method !== "GET" && method !== "HEAD" && ctx?.actor.kind !== "token") {
        refuseCrossSite(headers, runtime().origin);
      }

      const maxBytes = contract.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES;
      const query = contract.query && readQuery(request, contract.query);
      const body = contract.body && parse(contract.body, await readJson(request, maxBytes));
      const params = (await segment.params) ?? {};
      const call = { ctx, id: params.id ?? "", params, query, body, headers, request } as Call<
        Who,
        Query,
        Body
      >;
      const reply = await handle(call);
      if (reply instanceof Response) return reply;
      if (reply === undefined) return new Response(null, { status: 204 });
      return Response.json(reply, { headers: { "cache-control": "no-store" } });
    } catch (error) {
      return problemFor(error);
    }
  };
  return Object.assign(handler, { contract });
}

async function authorise(headers: Headers, access: Access): Promise<Context | undefined> {
  if (access === "public") return undefined;
  const ctx = await requestContext(headers);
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
