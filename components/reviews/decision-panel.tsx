"use client";

import { useRouter } from "next/navigation";
import { type KeyboardEvent, type ReactNode, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { Verdict } from "@/db/schema/values";
import type { AssignableUser } from "@/lib/console/access/users/list-assignable";
import type { Review } from "@/lib/console/records/review";
import type { Sibling } from "@/lib/console/reviews/neighbours";
import { Button } from "../ui/button";
import { readDraft, useDraftText } from "../ui/drafts";
import { Textarea } from "../ui/field";
import { KeyHint } from "../ui/key-hint";
import { arrive, leave, useShortcuts } from "../ui/keyboard";
import { Notice } from "../ui/notice";
import { Refusal } from "../ui/refusal";
import { usePost } from "../ui/use-post";
import { VERDICT_CHOICES } from "../ui/verdicts";
import { Assignment } from "./assignment";
import { type Included, Siblings } from "./siblings";
import { actionPath, noteDraftOf, type Scope, taskPath } from "./task-path";
import { useHasSeen } from "./use-has-seen";

interface Props {
  task: Review;
  reviewerId: string;
  users: AssignableUser[];
  siblings: Sibling[];
  upcoming: string[];
  scope: Scope;
  /** The verdict, once there is one. */
  children: ReactNode;
}

/** Everything that a reviewer can do to a task. The note outlives a refusal, and someone else's verdict. */
export function DecisionPanel({
  task,
  reviewerId,
  users,
  siblings,
  upcoming,
  scope,
  children,
}: Props): ReactNode {
  const router = useRouter();
  const refresh = (): void => router.refresh();
  const { post, busy, refusal } = usePost(refresh);
  const [note, setNote] = useDraftText(noteDraftOf(task.id));
  const [ticked, setTicked] = useState<Included[]>([]);
  // The page can refresh under the reviewer's eyes, so only they can say that they saw what is new.
  const [seenRevision, setSeenRevision] = useState(task.revision);
  const panel = useRef<HTMLDivElement>(null);
  const noteBox = useRef<HTMLTextAreaElement>(null);

  const isOpen = task.status === "open";
  const hasChanged = isOpen && seenRevision !== task.revision;
  const included = ticked.filter((seen) =>
    siblings.some(({ id, revision }) => id === seen.id && revision === seen.revision),
  );
  const own = (action: string): string => actionPath(task, action);
  // A reopened task is judged afresh, or the key that decided it could decide it again.
  const mayDecide = useHasSeen(`${task.id} ${task.status}`) && isOpen;

  function goToNote(): void {
    noteBox.current?.focus();
    noteBox.current?.setSelectionRange(note.length, note.length);
  }

  const takeTypedAhead = useEffectEvent(() => {
    const typed = arrive().note;
    if (typed === undefined) return;
    setNote((readDraft(noteDraftOf(task.id)) ?? "") + typed);
    noteBox.current?.focus();
  });
  // Also after a refusal, when this page stays.
  useLayoutEffect(() => void (busy || takeTypedAhead()), [busy]);

  function decide(verdict: Verdict): void {
    const tasks = [{ id: task.id, revision: seenRevision }, ...included];
    const next = upcoming.find((id) => !included.some((other) => other.id === id));
    if (!mayDecide || busy) return;
    leave();
    post("reviews/verdicts", { tasks, verdict, note: note.trim() }, () => {
      setNote("");
      router.push(taskPath(next, scope, task.id));
    });
  }

  function comment(): void {
    if (note.trim() === "") return;
    post(own("comments"), { note }, () => {
      if (readDraft(noteDraftOf(task.id)) === note) setNote("");
      refresh();
    });
  }

  function reopen(): void {
    post<Review>(own("reopen"), {}, ({ revision }) => {
      // Reopening takes one revision. Any more is evidence that this page has not shown.
      if (revision === task.revision + 1) setSeenRevision(revision);
      refresh();
    });
  }

  function onNoteKey({ key, ctrlKey, metaKey }: KeyboardEvent): void {
    if (key === "Escape") panel.current?.focus();
    if (key === "Enter" && (ctrlKey || metaKey)) comment();
  }

  useShortcuts({
    n: goToNote,
    ...(isOpen &&
      Object.fromEntries(VERDICT_CHOICES.map(({ key, verdict }) => [key, () => decide(verdict)]))),
  });

  return (
    <div ref={panel} tabIndex={-1} aria-busy={busy} className="flex flex-col gap-3 outline-none">
      {isOpen ? (
        <Assignment
          assignee={task.assignee}
          reviewerId={reviewerId}
          users={users}
          onClaim={() => post(own("claim"), {}, refresh)}
          onAssign={(assignee_id) => post(own("assign"), { assignee_id }, refresh)}
        />
      ) : (
        <>
          {children}
          <Button title="Quarantines the analysis until there is a new verdict" onClick={reopen}>
            Reopen
          </Button>
        </>
      )}
      <Refusal>{refusal}</Refusal>
      {hasChanged && (
        <Notice
          role="status"
          tone="medium"
          title="There is new evidence on this page."
          action={<Button onClick={() => setSeenRevision(task.revision)}>I have read it</Button>}
        />
      )}
      <Textarea
        ref={noteBox}
        aria-label="Note"
        aria-keyshortcuts="n"
        rows={3}
        maxLength={10_000}
        placeholder={isOpen ? "A note: what you checked, for the next reviewer" : "A comment"}
        value={note}
        onChange={({ target }) => setNote(target.value)}
        onKeyDown={onNoteKey}
      />
      {isOpen && siblings.length > 0 && (
        <Siblings siblings={siblings} included={included} onChange={setTicked} />
      )}
      <div className={`flex flex-col gap-2 ${busy ? "opacity-60" : ""}`}>
        {isOpen &&
          VERDICT_CHOICES.map(({ verdict, label, hint, key }) => (
            <Button
              key={verdict}
              variant={verdict === "confirmed" ? "danger" : "secondary"}
              title={hint}
              aria-keyshortcuts={key}
              disabled={!mayDecide}
              onClick={() => decide(verdict)}
            >
              {label}
              {included.length > 0 && ` (${included.length + 1} tasks)`}
              <KeyHint>{key}</KeyHint>
            </Button>
          ))}
        <Button variant="quiet" disabled={note.trim() === ""} onClick={comment}>
          {isOpen ? "Comment without deciding" : "Comment"}
        </Button>
      </div>
    </div>
  );
}
