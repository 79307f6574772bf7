import { operation, route } from "@/lib/console/http/route";
import {
  decidedReviewsSchema,
  decideTogether,
  sharedDecisionSchema,
} from "@/lib/console/reviews/decide-together";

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
