import { operation, route } from "@/lib/console/http/route";
import { exceptionSchema } from "@/lib/console/records/exception";
import {
  exceptionPageSchema,
  exceptionQuerySchema,
  listExceptions,
} from "@/lib/console/reviews/exceptions/list";
import { proposalSchema, proposeException } from "@/lib/console/reviews/exceptions/propose";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List exceptions",
      access: ["reader"],
      query: exceptionQuerySchema,
      reply: exceptionPageSchema,
    },
    ({ ctx, query }) => listExceptions(ctx, query),
  ),
  POST: operation(
    { summary: "Propose an exception", access: ["reviewer"], body: proposalSchema, reply: exceptionSchema },
    ({ ctx, body }) => proposeException(ctx, body),
  ),
});
