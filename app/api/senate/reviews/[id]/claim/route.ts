import { operation, route } from "@/lib/console/http/route";
import { claimReview } from "@/lib/console/reviews/claim";
import { reviewSchema } from "@/lib/console/records/review";
import { seenQuerySchema } from "@/lib/console/reviews/unchanged";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Claim a review task", access: ["reviewer"], query: seenQuerySchema, reply: reviewSchema },
    ({ ctx, id, query }) => claimReview(ctx, id, query),
  ),
});
