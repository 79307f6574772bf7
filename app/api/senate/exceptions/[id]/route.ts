import { exceptionSchema } from "@/lib/exceptions/exception";
import { getException } from "@/lib/exceptions/get";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation({ summary: "Get an exception", access: ["reader"], reply: exceptionSchema }, ({ ctx, id }) =>
    getException(ctx, id),
  ),
});
