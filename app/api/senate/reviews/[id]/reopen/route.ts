import { operation, route } from "@/lib/console/http/route";
import { reviewSchema } from "@/lib/console/records/review";
import { reopenReview } from "@/lib/console/reviews/reopen";
import { seenQuerySchema } from "@/lib/console/reviews/unchanged";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Withdraw a verdict", access: ["reviewer"], query: seenQuerySchema, reply: reviewSchema },
    ({ ctx, id, query }) => reopenReview(ctx, id, query),
  ),
});
