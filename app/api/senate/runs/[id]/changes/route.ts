import { operation, route } from "@/lib/console/http/route";
import { changesReplySchema, getRunChanges } from "@/lib/console/runs/changes";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get what a run changed in its scratch folder",
      access: ["reader"],
      reply: changesReplySchema,
    },
    ({ ctx, id }) => getRunChanges(ctx, id),
  ),
});
