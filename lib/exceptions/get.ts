import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import type { Exception } from "./exception";
import { readException } from "./rows";

export async function getException(ctx: Context, id: string): Promise<Exception> {
  requireRole(ctx.actor, "reader");
  return readException(ctx.db, id);
}
