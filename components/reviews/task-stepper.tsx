"use client";

import { ChevronDown, ChevronUp } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import type { Neighbours } from "@/lib/console/reviews/neighbours";
import { formatCount } from "../format";
import { Button } from "../ui/button";
import { leave, useShortcuts } from "../ui/keyboard";
import { ShortcutHelp } from "./shortcuts";
import { type Scope, taskPath } from "./task-path";

type Props = Pick<Neighbours, "position" | "total" | "previous" | "next"> & { scope: Scope };

export function TaskStepper({ position, total, previous, next, scope }: Props): ReactNode {
  const router = useRouter();
  const goTo = (id: string | undefined) => (): void => {
    leave();
    router.push(taskPath(id, scope));
  };
  useShortcuts({
    j: next ? goTo(next) : undefined,
    k: previous ? goTo(previous) : undefined,
    u: goTo(undefined),
  });
  return (
    <nav aria-label="Queue" className="flex items-center gap-1.5">
      <ShortcutHelp />
      <span className="px-1 text-xs whitespace-nowrap text-muted tabular-nums">
        {position && `${formatCount(position)} of `}
        {formatCount(total)} {scope.assignee ? "mine" : "open"}
      </span>
      <Button aria-label="Previous task" aria-keyshortcuts="k" disabled={!previous} onClick={goTo(previous)}>
        <ChevronUp aria-hidden />
      </Button>
      <Button aria-label="Next task" aria-keyshortcuts="j" disabled={!next} onClick={goTo(next)}>
        <ChevronDown aria-hidden />
      </Button>
    </nav>
  );
}
