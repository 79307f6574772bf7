import type { ReactNode } from "react";
import type { WebhookWithSecret } from "@/lib/console/webhooks/webhook";
import { Secret } from "../ui/secret";

export function secretResult({ format, secret }: WebhookWithSecret): ReactNode {
  return (
    <>
      <p>
        {format === "slack"
          ? "Slack does not need this secret. Keep it only if another receiver checks the signatures."
          : "Give this secret to the receiver, which can verify each delivery with a Standard Webhooks library."}
      </p>
      <Secret label="Signing secret" value={secret} />
    </>
  );
}
