import { operation, route } from "@/lib/console/http/route";
import { getReview } from "@/lib/console/reviews/get";
import { reviewWithRerunSchema } from "@/lib/console/reviews/rerun";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get a review task", access: ["reader"], reply: reviewWithRerunSchema },
    ({ ctx, id }) => getReview(ctx, id),
  ),
});
