import { operation, route } from "@/lib/console/http/route";
import { decideReview, decisionSchema } from "@/lib/console/reviews/decide";
import { reviewWithRerunSchema } from "@/lib/console/reviews/rerun";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Decide a review task",
      access: ["reviewer"],
      body: decisionSchema,
      reply: reviewWithRerunSchema,
    },
    ({ ctx, id, body }) => decideReview(ctx, id, body),
  ),
});
