import { decideReview, decisionSchema } from "@/lib/reviews/decide";
import { reviewSchema } from "@/lib/reviews/review";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Decide a review task", access: ["reviewer"], body: decisionSchema, reply: reviewSchema },
    ({ ctx, id, body }) => decideReview(ctx, id, body),
  ),
});
