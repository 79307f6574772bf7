import { exceptionSchema } from "@/lib/exceptions/exception";
import { exceptionPageSchema, exceptionQuerySchema, listExceptions } from "@/lib/exceptions/list";
import { proposalSchema, proposeException } from "@/lib/exceptions/propose";
import { operation, route } from "@/lib/http/route";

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
