import { operation, route } from "@/lib/console/http/route";
import { exceptionSchema } from "@/lib/console/records/exception";
import { revokeException, optionalNoteSchema } from "@/lib/console/reviews/exceptions/decide";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Revoke an exception", access: ["admin"], body: optionalNoteSchema, reply: exceptionSchema },
    ({ ctx, id, body }) => revokeException(ctx, id, body),
  ),
});
