import { operation, route } from "@/lib/http/route";
import { commentOnReview, commentSchema } from "@/lib/reviews/comment";
import { reviewSchema } from "@/lib/reviews/review";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Comment on a review task", access: ["reviewer"], body: commentSchema, reply: reviewSchema },
    ({ ctx, id, body }) => commentOnReview(ctx, id, body),
  ),
});
