"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import type { Delivery } from "@/lib/console/webhooks/delivery";
import type { Webhook } from "@/lib/console/webhooks/webhook";
import { visible } from "@/lib/text/visible";
import { formatDuration } from "../format";
import { Button } from "../ui/button";
import { CodeBlock } from "../ui/code";
import { Modal } from "../ui/modal";
import { Notice } from "../ui/notice";
import { type Answer, send } from "../ui/use-post";

function Result({ answer }: { answer: Answer<Delivery> }): ReactNode {
  if ("refusal" in answer) return <Notice tone="critical" title={visible(answer.refusal)} />;
  return answer.reply.attempts.map(({ at, error, status, duration_ms, reply }) => (
    <div key={at} className="flex flex-col gap-3">
      <Notice tone={error ? "critical" : "good"} title={error ? "Not delivered" : "Delivered"}>
        {error ? visible(error) : `The receiver answered ${status} in ${formatDuration(duration_ms)}.`}
      </Notice>
      {reply && <CodeBlock>{reply}</CodeBlock>}
    </div>
  ));
}

export function TestButton({ webhook, quiet }: { webhook: Webhook; quiet?: boolean }): ReactNode {
  const router = useRouter();
  const [open, setOpen] = useState(false);
  const [answer, setAnswer] = useState<Answer<Delivery> | "waiting">();
  const test = async (): Promise<void> => {
    setOpen(true);
    if (answer === "waiting") return;
    setAnswer("waiting");
    setAnswer(await send<Delivery>("POST", `webhooks/${webhook.id}/test`));
    router.refresh();
  };
  const name = visible(webhook.name);
  return (
    <>
      <Button variant={quiet ? "quiet" : "secondary"} aria-label={`Test ${name}`} onClick={test}>
        Test
      </Button>
      {open && answer && (
        <Modal title="Test delivery" onClose={() => setOpen(false)}>
          <div role="status">
            {answer === "waiting" ? (
              <p className="py-4 text-muted wrap-anywhere motion-safe:animate-pulse">
                Waiting for <bdi>{name}</bdi> to answer…
              </p>
            ) : (
              <Result answer={answer} />
            )}
          </div>
          <Button variant="primary" onClick={() => setOpen(false)} className="self-end">
            Done
          </Button>
        </Modal>
      )}
    </>
  );
}
