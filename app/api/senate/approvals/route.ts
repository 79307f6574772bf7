import { approvalPageSchema, approvalQuerySchema, listApprovals } from "@/lib/console/approvals/list";
import { approvalRequestSchema, requestApproval } from "@/lib/console/approvals/request";
import { operation, route } from "@/lib/console/http/route";
import { approvalSchema } from "@/lib/console/records/approval";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List requests for approval",
      access: ["reader"],
      query: approvalQuerySchema,
      reply: approvalPageSchema,
    },
    ({ ctx, query }) => listApprovals(ctx, query),
  ),
  POST: operation(
    {
      summary: "Ask for approval",
      access: ["collector"],
      body: approvalRequestSchema,
      reply: approvalSchema,
    },
    ({ ctx, body }) => requestApproval(ctx, body),
  ),
});
