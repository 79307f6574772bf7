import { getReview } from "@/lib/reviews/get";
import { reviewSchema } from "@/lib/reviews/review";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation({ summary: "Get a review task", access: ["reader"], reply: reviewSchema }, ({ ctx, id }) =>
    getReview(ctx, id),
  ),
});
