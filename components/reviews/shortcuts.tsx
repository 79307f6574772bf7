"use client";

import { Keyboard } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { Button } from "../ui/button";
import { Key, KeyHint } from "../ui/key-hint";
import { SHORTCUTS_OFF, useShortcuts } from "../ui/keyboard";
import { Modal } from "../ui/modal";
import { VERDICT_CHOICES } from "../ui/verdicts";

const areOn = (): boolean => localStorage.getItem(SHORTCUTS_OFF) === null;

const HELP = [
  ["j", "Next task"],
  ["k", "Previous task"],
  ["Enter", "Open the task, in the queue"],
  ["u", "Back to the queue"],
  ["c", "Claim the task, or give it up"],
  ["n", "Write a note"],
  ["Esc", "Leave the note"],
  ["Ctrl Enter", "Add the note as a comment"],
  ["a", "Include all tasks with the same cause"],
  ...VERDICT_CHOICES.map(({ key, label }) => [key, label] as const),
  ["z", "Undo the verdict that you just gave"],
  ["e", "Propose an exception, after a release"],
  ["?", "This list"],
] as const;

export function ShortcutHelp(): ReactNode {
  const [open, setOpen] = useState(false);
  useShortcuts({ "?": () => setOpen(true) });
  return (
    <>
      <Button
        variant="quiet"
        aria-label="Keyboard shortcuts"
        aria-keyshortcuts="?"
        className="max-sm:hidden"
        onClick={() => setOpen(true)}
      >
        <Keyboard aria-hidden />
        <KeyHint>?</KeyHint>
      </Button>
      {open && (
        <Modal title="Keyboard shortcuts" onClose={() => setOpen(false)}>
          <dl className="grid grid-cols-[auto_1fr] items-baseline gap-x-4 gap-y-2">
            {HELP.map(([key, meaning]) => (
              <Fragment key={key}>
                <dt className="text-right">
                  <Key>{key}</Key>
                </dt>
                <dd>{meaning}</dd>
              </Fragment>
            ))}
          </dl>
          <label className="flex items-center gap-2 border-t pt-4">
            <input
              type="checkbox"
              className="size-4 accent-accent"
              defaultChecked={areOn()}
              onChange={({ target }) =>
                target.checked
                  ? localStorage.removeItem(SHORTCUTS_OFF)
                  : localStorage.setItem(SHORTCUTS_OFF, "1")
              }
            />
            Use single-key shortcuts in this browser
          </label>
        </Modal>
      )}
    </>
  );
}
