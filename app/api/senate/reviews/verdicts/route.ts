import { operation, route } from "@/lib/http/route";
import { decidedReviewsSchema, decideTogether, sharedDecisionSchema } from "@/lib/reviews/decide-together";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Decide tasks with the same cause together",
      access: ["reviewer"],
      body: sharedDecisionSchema,
      reply: decidedReviewsSchema,
    },
    ({ ctx, body }) => decideTogether(ctx, body),
  ),
});
