"use client";

import { ShieldBan } from "lucide-react";
import { useRouter } from "next/navigation";
import { type FormEvent, type ReactNode, useState } from "react";
import type { Review } from "@/lib/console/records/review";
import { reviewPath } from "../paths";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { useDraftText } from "../ui/drafts";
import { Textarea } from "../ui/field";
import { Modal } from "../ui/modal";
import { Refusal } from "../ui/refusal";
import { usePost } from "../ui/use-post";

/** For reviewers, on an active analysis. It asks for a reason, and then opens the new task. */
export function QuarantineButton({ analysisId }: { analysisId: string }): ReactNode {
  const router = useRouter();
  const [asking, setAsking] = useState(false);
  const [reason, setReason] = useDraftText(`quarantine ${analysisId}`);
  const { post, busy, refusal } = usePost();
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    post<Review>(`analyses/${encodeURIComponent(analysisId)}/quarantine`, { reason }, ({ id }) => {
      setReason("");
      router.push(reviewPath(id));
    });
  };
  return (
    <>
      <Button variant="danger" onClick={() => setAsking(true)}>
        <ShieldBan aria-hidden /> Quarantine
      </Button>
      {asking && (
        <Modal title="Quarantine this analysis" onClose={() => setAsking(false)}>
          <form onSubmit={submit} className="flex flex-col gap-4">
            <p>
              Running jobs of <Code limit={60}>{analysisId}</Code> stop when they next reach the console, and
              new ones are refused until a reviewer releases it. A dry run that has started goes on.
            </p>
            <label className="grid gap-1.5">
              <span className="font-medium">Reason</span>
              <Textarea
                required
                rows={3}
                maxLength={2000}
                value={reason}
                onChange={({ target }) => setReason(target.value)}
              />
            </label>
            <Refusal>{refusal}</Refusal>
            <Button type="submit" variant="danger" disabled={busy} className="self-end">
              Stop jobs and quarantine
            </Button>
          </form>
        </Modal>
      )}
    </>
  );
}
