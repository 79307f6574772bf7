import { operation, route } from "@/lib/console/http/route";
import { exceptionSchema } from "@/lib/console/records/exception";
import { getException } from "@/lib/console/reviews/exceptions/get";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation({ summary: "Get an exception", access: ["reader"], reply: exceptionSchema }, ({ ctx, id }) =>
    getException(ctx, id),
  ),
});
