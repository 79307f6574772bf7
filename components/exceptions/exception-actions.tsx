"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useRef, useState } from "react";
import type { Exception } from "@/lib/console/records/exception";
import { Button } from "../ui/button";
import { useDraftText } from "../ui/drafts";
import { Textarea } from "../ui/field";
import { Notice } from "../ui/notice";
import { Refusal } from "../ui/refusal";
import { usePost } from "../ui/use-post";

const DONE: Partial<Record<Exception["status"], string>> = {
  approved: "Approved. Runs that start from now on get it.",
  declined: "Declined.",
  revoked: "Revoked. Runs that have already started keep it.",
};

/** An admin's answer. The note outlives a refusal, and another admin's answer. */
export function ExceptionActions({ id, status }: Pick<Exception, "id" | "status">): ReactNode {
  const router = useRouter();
  const { post, busy, refusal } = usePost(() => router.refresh());
  const [note, setNote] = useDraftText(`exception note ${id}`);
  const [done, setDone] = useState<string>();
  const panel = useRef<HTMLDivElement>(null);
  const isLive = status === "proposed" || status === "approved";

  function act(step: "approve" | "decline" | "revoke"): void {
    setDone(undefined);
    post<Exception>(`exceptions/${id}/${step}`, { note }, (reply) => {
      setNote("");
      setDone(DONE[reply.status]);
      // The button that had the focus is about to go.
      panel.current?.focus();
      router.refresh();
    });
  }

  return (
    <div ref={panel} tabIndex={-1} aria-busy={busy} className="flex flex-col gap-3 outline-none empty:hidden">
      <Refusal>{refusal}</Refusal>
      {done && <Notice role="status" tone="good" title={done} />}
      {(isLive || note !== "") && (
        <Textarea
          aria-label="Note"
          rows={2}
          maxLength={2000}
          placeholder={status === "proposed" ? "A note. Declining needs one" : "A note"}
          value={note}
          onChange={({ target }) => setNote(target.value)}
        />
      )}
      {status === "proposed" && (
        <div className="grid grid-cols-2 gap-2">
          <Button variant="primary" onClick={() => act("approve")}>
            Approve
          </Button>
          <Button onClick={() => act("decline")}>Decline</Button>
        </div>
      )}
      {status === "approved" && (
        <Button variant="danger" onClick={() => act("revoke")}>
          Revoke
        </Button>
      )}
    </div>
  );
}
