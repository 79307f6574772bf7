import { decideApproval, decisionSchema } from "@/lib/console/approvals/decide";
import { operation, route } from "@/lib/console/http/route";
import { approvalSchema } from "@/lib/console/records/approval";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Answer a request for approval",
      description:
        "The first answer stands. A later one, or one after the job has stopped waiting, is a conflict.",
      access: ["reviewer"],
      body: decisionSchema,
      reply: approvalSchema,
    },
    ({ ctx, id, body }) => decideApproval(ctx, id, body),
  ),
});
