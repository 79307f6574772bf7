import { operation, route } from "@/lib/http/route";
import { claimReview } from "@/lib/reviews/claim";
import { reviewSchema } from "@/lib/reviews/review";
import { seenQuerySchema } from "@/lib/reviews/unchanged";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Claim a review task", access: ["reviewer"], query: seenQuerySchema, reply: reviewSchema },
    ({ ctx, id, query }) => claimReview(ctx, id, query),
  ),
});
