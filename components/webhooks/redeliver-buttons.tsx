"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { visible } from "@/lib/text/visible";
import type { Delivery } from "@/lib/webhooks/delivery";
import { RequestDialog } from "../settings/request-dialog";
import { Button } from "../ui/button";
import { Notice } from "../ui/notice";
import { usePost } from "../ui/use-post";

export function RedeliverButton({
  webhookId,
  delivery,
}: {
  webhookId: string;
  delivery: Delivery;
}): ReactNode {
  const router = useRouter();
  const { post, busy, refusal } = usePost();
  const path = `webhooks/${webhookId}/deliveries/${delivery.id}/redeliver`;
  return (
    <>
      <Button
        aria-busy={busy}
        className="self-start aria-busy:opacity-50"
        onClick={() => post(path, undefined, () => router.refresh())}
      >
        {delivery.status === "pending" ? "Send now" : "Redeliver"}
      </Button>
      {refusal && <Notice role="alert" tone="critical" title={visible(refusal)} />}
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
