"use client";

import { Keyboard } from "lucide-react";
import { Fragment, type ReactNode, useEffectEvent, useLayoutEffect, useState } from "react";
import { Button } from "../ui/button";
import { Modal } from "../ui/modal";
import { VERDICT_CHOICES } from "./verdicts";

// Single keys get in the way of speech input, so they can be turned off.
const OFF = "sandbox-audit.shortcuts-off";
const areOn = (): boolean => localStorage.getItem(OFF) === null;

const TAKES_KEYS = "textarea, select, input:not([type=checkbox]), [role=dialog], [role=menu]";

/** A held key repeats only where `repeatable` lists it: a held verdict would decide the whole queue. */
export function useShortcuts(actions: Record<string, (() => void) | undefined>, repeatable = ""): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const act = Object.hasOwn(actions, event.key) ? actions[event.key] : undefined;
    if (!act || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (event.repeat && !repeatable.includes(event.key)) return;
    if ((event.target instanceof Element && event.target.closest(TAKES_KEYS)) || !areOn()) return;
    event.preventDefault();
    act();
  });
  // Before the paint, so that a key works as soon as its hint shows.
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}

/** Hidden from a control's name, which has `aria-keyshortcuts` instead. */
export function KeyHint({ children }: { children: string }): ReactNode {
  return (
    <span aria-hidden className="ml-auto pl-1 max-sm:hidden">
      <Key>{children}</Key>
    </span>
  );
}

function Key({ children }: { children: string }): ReactNode {
  return (
    <kbd className="inline-block min-w-5 rounded border border-edge bg-surface px-1 text-center font-sans text-xs leading-4.5 font-normal text-muted">
      {children}
    </kbd>
  );
}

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
                target.checked ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "1")
              }
            />
            Use single-key shortcuts in this browser
          </label>
        </Modal>
      )}
    </>
  );
}
