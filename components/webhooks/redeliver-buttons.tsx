"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import type { Delivery } from "@/lib/console/webhooks/delivery";
import type { Redelivery } from "@/lib/console/webhooks/redeliver";
import { counted } from "@/lib/text/counted";
import { Button } from "../ui/button";
import { Refusal } from "../ui/refusal";
import { RequestDialog } from "../ui/request-dialog";
import { usePost } from "../ui/use-post";

export function RedeliverButton({
  webhookId,
  delivery,
  onQueued,
}: {
  webhookId: string;
  delivery: Delivery;
  onQueued(): void;
}): ReactNode {
  const router = useRouter();
  const { post, busy, refusal } = usePost();
  const path = `webhooks/${webhookId}/deliveries/${delivery.id}/redeliver`;
  return (
    <>
      <Button
        aria-busy={busy}
        className="self-start"
        onClick={() =>
          post(path, undefined, () => {
            onQueued();
            router.refresh();
          })
        }
      >
        {delivery.status === "pending" ? "Send now" : "Redeliver"}
      </Button>
      <Refusal>{refusal}</Refusal>
    </>
  );
}

export function RedeliverMissedButton({ webhookId }: { webhookId: string }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Redeliver missed</Button>
      {open && (
        <RequestDialog
          title="Redeliver what was missed"
          path={`webhooks/${webhookId}/redeliver`}
          submit="Redeliver"
          result={({ queued }: Redelivery) => (
            <p role="status">
              {queued === 0
                ? "Nothing had been missed, so nothing is sent."
                : `Queued again: ${counted(queued, "delivery", "deliveries")}.`}
            </p>
          )}
          onClose={() => setOpen(false)}
        >
          <p>
            Every event that failed or is waiting for a retry is sent now, oldest first and under its own id.
          </p>
        </RequestDialog>
      )}
    </>
  );
}
