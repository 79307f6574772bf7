import { operation, route } from "@/lib/console/http/route";
import { exceptionSchema } from "@/lib/console/records/exception";
import { declineException, requiredNoteSchema } from "@/lib/console/reviews/exceptions/decide";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Decline an exception", access: ["admin"], body: requiredNoteSchema, reply: exceptionSchema },
    ({ ctx, id, body }) => declineException(ctx, id, body),
  ),
});
