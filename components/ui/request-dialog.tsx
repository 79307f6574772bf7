"use client";

import { useRouter } from "next/navigation";
import { type FormEvent, type ReactNode, useState } from "react";
import { Button } from "./button";
import { Modal } from "./modal";
import { Refusal } from "./refusal";
import { usePost } from "./use-post";

interface Props<Reply> {
  title: string;
  method?: "POST" | "PUT" | "PATCH" | "DELETE";
  /** Under `/api/senate`. */
  path: string;
  /** Default: the form's fields. */
  body?: unknown;
  submit: string;
  danger?: boolean;
  /** What takes the form's place afterwards. Without it the dialog closes. */
  result?(reply: Reply): ReactNode;
  /** For a dialog with no `result`. Runs before the refresh. */
  onDone?(): void;
  onClose(): void;
  children: ReactNode;
}

/** Asks, sends one request, and refreshes the page. A refusal is shown beside what was typed. */
export function RequestDialog<Reply>(props: Props<Reply>): ReactNode {
  const { title, method, path, body, submit, danger, result, onDone, onClose, children } = props;
  const router = useRouter();
  const { post, busy, refusal } = usePost();
  const [reply, setReply] = useState<Reply>();

  const finish = (answer: Reply): void => {
    if (result) return setReply(answer);
    onDone?.();
    router.refresh();
    onClose();
  };
  const send = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    post(path, body ?? Object.fromEntries(new FormData(event.currentTarget)), finish, method);
  };
  // The refresh waits until the secret has been taken, since a failed one would replace the page.
  const close = (): void => {
    if (busy) return;
    if (reply) router.refresh();
    onClose();
  };

  return (
    <Modal title={title} onClose={close}>
      {reply && result ? (
        <>
          {result(reply)}
          <Button variant="primary" onClick={close} className="self-end">
            Done
          </Button>
        </>
      ) : (
        <form onSubmit={send} className="flex flex-col gap-4 wrap-anywhere">
          {children}
          <Refusal>{refusal}</Refusal>
          <div className="flex justify-end gap-2">
            <Button onClick={close}>Cancel</Button>
            <Button type="submit" variant={danger ? "danger" : "primary"} aria-busy={busy}>
              {submit}
            </Button>
          </div>
        </form>
      )}
    </Modal>
  );
}
