"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import type { ApprovalDecision } from "@/lib/policy/approval";
import { Button } from "../ui/button";
import { Input } from "../ui/field";
import { Refusal } from "../ui/refusal";
import { usePost } from "../ui/use-post";

/** A request that has just appeared, or moved up the list, must not catch a tap that was meant for another. */
const SETTLING_MS = 600;

const BUTTONS = [
  { decision: "allow_once", label: "Allow once", variant: "primary" },
  { decision: "allow_run", label: "Allow for this run", variant: "secondary" },
  { decision: "deny", label: "Deny", variant: "danger" },
] as const;

interface Props {
  id: string;
  isPending: boolean;
  /** Its place in a list. */
  place?: number;
}

/** It stays mounted once the request has ended, so that a reviewer who lost a race can read why. */
export function AnswerForm({ id, isPending, place = 0 }: Props): ReactNode {
  const router = useRouter();
  const { post, busy, refusal } = usePost(() => router.refresh());
  const [note, setNote] = useState("");
  const [settledAt, setSettledAt] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(setSettledAt, SETTLING_MS, place);
    return () => clearTimeout(timer);
  }, [place]);
  const answer = (decision: ApprovalDecision): void =>
    post(`approvals/${id}/decision`, { decision, note }, () => router.refresh());
  return (
    <>
      <Refusal>{refusal}</Refusal>
      {isPending && (
        <div className="flex flex-wrap gap-2">
          <Input
            aria-label="Note"
            placeholder="A note, if you like"
            maxLength={2000}
            className="grow basis-64 max-sm:h-10"
            value={note}
            onChange={(event) => setNote(event.target.value)}
          />
          <div className="flex gap-2 max-sm:w-full">
            {BUTTONS.map(({ decision, label, variant }) => (
              <Button
                key={decision}
                variant={variant}
                className="max-sm:h-11 max-sm:grow"
                disabled={settledAt !== place}
                aria-busy={busy}
                onClick={() => answer(decision)}
              >
                {label}
              </Button>
            ))}
          </div>
        </div>
      )}
    </>
  );
}
