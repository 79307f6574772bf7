import { z } from "zod";
import { runtime } from "@/lib/console/base/runtime";
import { download, JSON_LINES } from "@/lib/console/http/download";
import { operation, route } from "@/lib/console/http/route";
import { exportBundle } from "@/lib/console/runs/seals/bundle";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Download a sealed run's evidence",
      description:
        "Its record, policy, events, profile, verdicts and seal, for `sandbox-audit evidence verify`. 409 until the run is sealed.",
      access: ["reader"],
      reply: z.instanceof(Response),
      replyTypes: [JSON_LINES],
    },
    async ({ ctx, id }) =>
      download(await exportBundle(ctx, id, runtime().sealKeys), `run-${id}.bundle.jsonl`, JSON_LINES),
  ),
});
