import { getReview } from "@/lib/reviews/get";
import { reviewWithRerunSchema } from "@/lib/reviews/rerun";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get a review task", access: ["reader"], reply: reviewWithRerunSchema },
    ({ ctx, id }) => getReview(ctx, id),
  ),
});
