"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState, useTransition } from "react";
import type { Review } from "@/lib/console/records/review";
import { Button } from "../ui/button";
import { keepDraft, readDraft } from "../ui/drafts";
import { KeyHint } from "../ui/key-hint";
import { leave, useShortcuts } from "../ui/keyboard";
import { Refusal } from "../ui/refusal";
import { send } from "../ui/use-post";
import { actionPath, noteDraftOf, type Scope, taskPath } from "./task-path";

export type Decided = Pick<Review, "id" | "updated_at" | "note">;

/** Reopens the tasks of one verdict, and goes back to the first with its note. */
export function UndoButton({ tasks, scope }: { tasks: [Decided, ...Decided[]]; scope: Scope }): ReactNode {
  const router = useRouter();
  const [busy, startTransition] = useTransition();
  const [refusal, setRefusal] = useState<string>();
  const [{ id, note }] = tasks;

  const undo = (): void =>
    startTransition(async () => {
      const answers = await Promise.all(tasks.map((task) => send("POST", actionPath(task, "reopen"))));
      const refused = answers.find((answer) => "refusal" in answer);
      setRefusal(refused?.refusal);
      if (refused) return;
      if (note && !readDraft(noteDraftOf(id))) keepDraft(noteDraftOf(id), note);
      leave();
      startTransition(() => router.push(taskPath(id, scope)));
    });
  useShortcuts({ z: busy ? undefined : undo });
  return (
    <div className="flex flex-col items-end gap-2">
      <Button aria-keyshortcuts="z" disabled={busy} onClick={undo}>
        Undo <KeyHint>z</KeyHint>
      </Button>
      <Refusal>{refusal}</Refusal>
    </div>
  );
}
