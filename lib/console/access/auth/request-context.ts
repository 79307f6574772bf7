import { and, eq, isNull } from "drizzle-orm";
import type { Database } from "@/db/client";
import { users } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { noteRequest } from "@/lib/console/base/request-notes";
import type { Actor } from "@/lib/console/base/roles";
import { database, runtime } from "@/lib/console/base/runtime";
import { findTokenActor } from "../tokens/authenticate";
import { browserAuth } from "./browser-auth";

/** Who sent these headers, by Bearer token or browser session. Undefined when nobody valid did. */
export async function findContext(headers: Headers): Promise<Context | undefined> {
  const db = database();
  const token = bearerToken(headers);
  const actor = token
    ? await findTokenActor(db, token, runtime().fixedTokens)
    : await findSessionActor(db, headers);
  noteRequest(headers, { actor });
  return actor && { db, actor };
}

/** As `findContext`, but throws `unauthenticated`. */
export async function requestContext(headers: Headers): Promise<Context> {
  const ctx = await findContext(headers);
  if (ctx) return ctx;
  throw new AppError(
    "unauthenticated",
    bearerToken(headers)
      ? "The token is unknown or has been revoked."
      : "Sign in, or send the header `Authorization: Bearer TOKEN`.",
  );
}

// Other schemes are ignored, since a proxy in front may use Basic for itself.
function bearerToken(headers: Headers): string | undefined {
  return /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

async function findSessionActor(db: Database, headers: Headers): Promise<Actor | undefined> {
  if (!headers.has("cookie")) return undefined;
  const session = await browserAuth().api.getSession({ headers });
  if (!session) return undefined;
  const [user] = await db
    .select()
    .from(users)
    .where(and(eq(users.id, session.user.id), isNull(users.disabledAt)));
  return user && { kind: "user", id: user.id, name: user.name, role: user.role };
}
