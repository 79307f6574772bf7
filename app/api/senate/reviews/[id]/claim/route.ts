import { operation, route } from "@/lib/http/route";
import { claimReview } from "@/lib/reviews/claim";
import { reviewSchema } from "@/lib/reviews/review";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Claim a review task", access: ["reviewer"], reply: reviewSchema },
    ({ ctx, id }) => claimReview(ctx, id),
  ),
});
