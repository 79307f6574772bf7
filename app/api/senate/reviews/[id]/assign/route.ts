import { operation, route } from "@/lib/console/http/route";
import { reviewSchema } from "@/lib/console/records/review";
import { assignmentSchema, assignReview } from "@/lib/console/reviews/assign";
import { seenQuerySchema } from "@/lib/console/reviews/unchanged";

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
