"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { arrive, useShortcuts } from "../ui/keyboard";
import { Refusal } from "../ui/refusal";
import { usePost } from "../ui/use-post";
import { actionPath } from "./task-path";

/** The keyboard's place in the queue is the real focus, so Enter and screen readers need nothing more. */
function moveFocus(step: 1 | -1): void {
  const links = [...document.querySelectorAll<HTMLElement>("a[data-task]")];
  const place = links.findIndex((link) => link === document.activeElement);
  links[place < 0 ? 0 : place + step]?.focus();
}

export function QueueKeys({ reviewerId }: { reviewerId?: string }): ReactNode {
  const router = useRouter();
  const { post, refusal } = usePost(router.refresh);
  const claim = (): void => {
    const {
      task,
      assignee,
      updated = "",
    } = document.activeElement instanceof HTMLElement ? document.activeElement.dataset : {};
    if (!task) return;
    const seen = { id: task, updated_at: updated };
    if (assignee === reviewerId)
      post(actionPath(seen, "assign"), { assignee_id: null }, () => router.refresh());
    else post(actionPath(seen, "claim"), {}, () => router.refresh());
  };
  useShortcuts({ j: () => moveFocus(1), k: () => moveFocus(-1), c: reviewerId ? claim : undefined });
  useEffect(() => void arrive(), []);
  return <Refusal>{refusal}</Refusal>;
}
