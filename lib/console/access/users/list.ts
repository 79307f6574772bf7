import { sql } from "drizzle-orm";
import { z } from "zod";
import { users } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { USER_FIELDS, userSchema } from "./user";

export const userListSchema = z.object({ users: z.array(userSchema) });

/** By name, with the disabled ones last. */
export async function listUsers(ctx: Context): Promise<z.infer<typeof userListSchema>> {
  requireRole(ctx.actor, "admin");
  const order = [sql`${users.disabledAt} is not null`, sql`lower(${users.name})`, users.id];
  return {
    users: await ctx.db
      .select(USER_FIELDS)
      .from(users)
      .orderBy(...order),
  };
}
