import { reopenReview } from "@/lib/reviews/reopen";
import { reviewSchema } from "@/lib/reviews/review";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Withdraw a verdict", access: ["reviewer"], reply: reviewSchema },
    ({ ctx, id }) => reopenReview(ctx, id),
  ),
});
