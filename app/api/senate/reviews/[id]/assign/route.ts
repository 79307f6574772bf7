import { operation, route } from "@/lib/http/route";
import { assignmentSchema, assignReview } from "@/lib/reviews/assign";
import { reviewSchema } from "@/lib/reviews/review";
import { seenQuerySchema } from "@/lib/reviews/unchanged";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Assign a review task",
      access: ["reviewer"],
      query: seenQuerySchema,
      body: assignmentSchema,
      reply: reviewSchema,
    },
    ({ ctx, id, query, body }) => assignReview(ctx, id, body, query),
  ),
});
