import { getApproval } from "@/lib/console/approvals/get";
import { operation, route } from "@/lib/console/http/route";
import { approvalSchema } from "@/lib/console/records/approval";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get a request for approval",
      description: "A collector gets only its own.",
      access: ["reader", "collector"],
      reply: approvalSchema,
    },
    ({ ctx, id }) => getApproval(ctx, id),
  ),
});
