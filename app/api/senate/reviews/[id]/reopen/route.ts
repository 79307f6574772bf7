import { reopenReview } from "@/lib/reviews/reopen";
import { reviewSchema } from "@/lib/reviews/review";
import { operation, route } from "@/lib/http/route";
import { seenQuerySchema } from "@/lib/reviews/unchanged";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Withdraw a verdict", access: ["reviewer"], query: seenQuerySchema, reply: reviewSchema },
    ({ ctx, id, query }) => reopenReview(ctx, id, query),
  ),
});
