import { withdrawApproval } from "@/lib/console/approvals/withdraw";
import { operation, route } from "@/lib/console/http/route";
import { approvalSchema } from "@/lib/console/records/approval";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Withdraw a request for approval", access: ["collector"], reply: approvalSchema },
    ({ ctx, id }) => withdrawApproval(ctx, id),
  ),
});
