import { operation, route } from "@/lib/console/http/route";
import { getReviewHistory, historySchema } from "@/lib/console/reviews/history";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get a review task's history", access: ["reader"], reply: historySchema },
    ({ ctx, id }) => getReviewHistory(ctx, id),
  ),
});
