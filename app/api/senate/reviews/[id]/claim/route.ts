import { operation, route } from "@/lib/console/http/route";
import { reviewSchema } from "@/lib/console/records/review";
import { claimReview } from "@/lib/console/reviews/claim";
import { seenQuerySchema } from "@/lib/console/reviews/unchanged";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Claim a review task", access: ["reviewer"], query: seenQuerySchema, reply: reviewSchema },
    ({ ctx, id, query }) => claimReview(ctx, id, query),
  ),
});
