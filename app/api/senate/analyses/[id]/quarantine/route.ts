import { operation, route } from "@/lib/console/http/route";
import { reviewSchema } from "@/lib/console/records/review";
import { quarantineAnalysis, quarantineSchema } from "@/lib/console/runs/analyses/quarantine";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Quarantine an analysis", access: ["reviewer"], body: quarantineSchema, reply: reviewSchema },
    ({ ctx, id, body }) => quarantineAnalysis(ctx, id, body),
  ),
});
