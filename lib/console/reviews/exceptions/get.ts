import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import type { Exception } from "@/lib/console/records/exception";
import { readException } from "@/lib/console/records/exception-rows";

export async function getException(ctx: Context, id: string): Promise<Exception> {
  requireRole(ctx.actor, "reader");
  return readException(ctx.db, id);
}
