import { headers } from "next/headers";
import { forbidden, redirect } from "next/navigation";
import { cache } from "react";
import { type Query, SIGN_IN_PATH, withQuery } from "@/components/paths";
import type { Role } from "@/db/schema/values";
import { findContext } from "@/lib/console/access/auth/request-context";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";

export interface QueryProps {
  searchParams: Promise<Query>;
}

/** Who is asking, by session or Bearer token. Looked up once a request. */
export const currentContext = cache(async () => findContext(await headers()));

/** The guard of a page. A stranger signs in and comes back to `ownPath`. */
export async function pageContext(role: Role, ownPath: string): Promise<Context> {
  const ctx = await currentContext();
  if (!ctx) redirect(withQuery(SIGN_IN_PATH, { next: ownPath }));
  if (!hasRole(ctx.actor, role)) forbidden();
  return ctx;
}

/** Gives a verb's refusal as a value, for the page to show. Next.js hides the message of a thrown error. */
export async function attempt<Value>(work: () => Promise<Value>): Promise<Value | AppError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof AppError) return error;
    throw error;
  }
}

/** As in the API, an empty parameter counts as absent. */
export function withoutBlanks(query: Query): Query {
  return Object.fromEntries(Object.entries(query).filter(([, value]) => value));
}

export function formText(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === "string" ? value : "";
}
