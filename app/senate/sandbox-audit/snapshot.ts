import { z } from "zod";
import { COLUMN_NAMES, NO_COLUMNS, type Snapshot } from "@/components/events/view";
import type { Query } from "@/components/paths";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { readFeed } from "@/lib/console/events/feed";
import { findEvent } from "@/lib/console/events/find-event";
import { groupEvents } from "@/lib/console/events/group-events";
import { listEvents } from "@/lib/console/events/list-events";
import { readOverview } from "@/lib/console/events/overview";
import { commaList, uuidSchema } from "@/lib/events/fields";
import { eventFiltersSchema, eventQuerySchema } from "@/lib/events/filters";
import { GROUPINGS } from "@/lib/events/types";

const eventKeySchema = z
  .string()
  .regex(/^[^.]+\.\d{1,15}$/, "expected RUN_ID.SEQ")
  .transform((key) => key.split("."))
  .pipe(z.tuple([uuidSchema, z.string().transform(Number)]));

// Strict, because a misspelt filter that was ignored would pass for a filtered list.
const addressSchema = eventQuerySchema
  .extend({
    group: z.enum(GROUPINGS).optional(),
    columns: commaList(z.enum([...COLUMN_NAMES, NO_COLUMNS])).optional(),
    live: z.enum(["true", "false"]).optional(),
    event: eventKeySchema.optional(),
  })
  .strict();

export async function readSnapshot(ctx: Context, query: Query): Promise<Snapshot> {
  const { group: by, event, limit, cursor } = parse(addressSchema, query, "bad_request");
  const filters = Object.fromEntries(
    Object.entries(query).filter(([name]) => name in eventFiltersSchema.shape),
  );

  const feed = await readFeed(ctx, { after: "now" });
  const [page, overview, grouped, linked] = await Promise.all([
    by ? { events: [], next_cursor: null } : listEvents(ctx, { ...filters, limit, cursor }),
    readOverview(ctx, filters),
    by && groupEvents(ctx, { ...filters, by, limit }).then((result) => ({ by, result })),
    event && findEvent(ctx, ...event),
  ]);
  if (event && !linked) throw new AppError("not_found", "event: there is no such event");
  return { filters, limit, feedCursor: feed.cursor, page, overview, grouped, linked };
}
