"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { visible } from "@/lib/text/visible";
import { Notice } from "../ui/notice";
import { useShortcuts } from "./shortcuts";
import { usePost } from "../ui/use-post";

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
    const { task, assignee } =
      document.activeElement instanceof HTMLElement ? document.activeElement.dataset : {};
    if (!task) return;
    if (assignee === reviewerId)
      post(`reviews/${task}/assign`, { assignee_id: null }, () => router.refresh());
    else post(`reviews/${task}/claim`, {}, () => router.refresh());
  };
  useShortcuts({ j: () => moveFocus(1), k: () => moveFocus(-1), c: reviewerId ? claim : undefined }, "jk");
  return refusal && <Notice role="alert" tone="critical" title={visible(refusal)} />;
}
