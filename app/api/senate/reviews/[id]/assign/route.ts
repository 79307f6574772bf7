import { operation, route } from "@/lib/http/route";
import { assignmentSchema, assignReview } from "@/lib/reviews/assign";
import { reviewSchema } from "@/lib/reviews/review";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Assign a review task", access: ["reviewer"], body: assignmentSchema, reply: reviewSchema },
    ({ ctx, id, body }) => assignReview(ctx, id, body),
  ),
});
