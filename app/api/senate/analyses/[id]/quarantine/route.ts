import { quarantineAnalysis, quarantineSchema } from "@/lib/analyses/quarantine";
import { operation, route } from "@/lib/http/route";
import { reviewSchema } from "@/lib/reviews/review";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Quarantine an analysis", access: ["reviewer"], body: quarantineSchema, reply: reviewSchema },
    ({ ctx, id, body }) => quarantineAnalysis(ctx, id, body),
  ),
});
