import { eq, sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { webhookDeliveries, webhooks } from "@/db/schema";

interface Backlog {
  pending: number;
  oldestSeconds: number;
}

/** The deliveries that are still to be sent. Disabled webhooks are left out, so that they raise no alarm. */
export async function readBacklog(db: Queryable): Promise<Backlog> {
  const [backlog] = await db
    .select({
      pending: sql`count(*)`.mapWith(Number),
      oldestSeconds:
        sql`greatest(0, extract(epoch from now() - min(${webhookDeliveries.createdAt})))`.mapWith(Number),
    })
    .from(webhookDeliveries)
    .innerJoin(webhooks, eq(webhooks.id, webhookDeliveries.webhookId))
    .where(sql`${webhookDeliveries.status} = 'pending' and ${webhooks.enabled}`);
  return backlog ?? { pending: 0, oldestSeconds: 0 };
}
