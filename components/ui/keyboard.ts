// Tells shortcuts from text. It outlives every page, because a reviewer goes on typing while the next one loads.
import { useEffectEvent, useLayoutEffect } from "react";

export type Actions = Record<string, (() => void) | undefined>;

/** Single keys get in the way of speech input, so they can be turned off. */
export const SHORTCUTS_OFF = "sandbox-audit.shortcuts-off";

const TAKES_KEYS = "textarea, select, input:not([type=checkbox]), [role=dialog], [role=menu]";
/** These change nothing, so they act at once. */
const IMMEDIATE = "jkn?";
/** Any other key waits this long, and is taken for the start of a word if another follows. */
const ALONE_MS = 400;
/** Text goes on until a pause this long, or Escape, or a click. */
const TYPING_MS = 2000;
/** Text that starts this soon after a verdict shows that its key began a word, typed slowly. */
const SLOW_TYPING_MS = 1200;
const FOLLOWS_A_VERDICT = `${IMMEDIATE}zubfxe`;
const LONGEST_LOAD_MS = 30_000;

const pages = new Set<() => Actions>();
let typingUntil = 0;
let doubtedUntil = 0;
let waiting: { key: string; timer: number } | undefined;
/** Set while another task loads, with what was meant for it. */
let ahead: { until: number; note?: string; undoes?: boolean } | undefined;

const actionFor = (key: string): (() => void) | undefined =>
  [...pages].map((actions) => actions()).findLast((actions) => Object.hasOwn(actions, key) && actions[key])?.[
    key
  ];

function cancelWaiting(): void {
  clearTimeout(waiting?.timer);
  waiting = undefined;
}

/** `action` is the one that the page offered when the key was pressed. */
function act(key: string, action = actionFor(key)): void {
  waiting = undefined;
  if (ahead && key === "z") ahead.undoes = true;
  if (ahead && key !== "u") return;
  action?.();
  if (ahead && key !== "u") doubtedUntil = performance.now() + SLOW_TYPING_MS;
}

function onKey(event: KeyboardEvent): void {
  const { key, target, timeStamp: now } = event;
  if (ahead && now > ahead.until) ahead = undefined;
  if (key === "Escape") {
    cancelWaiting();
    typingUntil = 0;
  }
  const isText = key.length === 1 || key === "Backspace" || key === "Dead";
  if (!isText || event.ctrlKey || event.metaKey || event.altKey) return;
  // The same key again, held or pressed twice, is still one command.
  if (waiting?.key === key || (event.repeat && now > typingUntil && !"jk".includes(key))) return;

  const isInField = target instanceof Element && target.closest(TAKES_KEYS) !== null;
  // Space and Enter press the button that has the focus, and are no sign of typing by themselves.
  if (key === " " && !isInField && !waiting && now > typingUntil) return;
  if (now < doubtedUntil && !isInField && !FOLLOWS_A_VERDICT.includes(key)) {
    typingUntil = now + TYPING_MS;
    act("z");
  }
  doubtedUntil = 0;
  const isShortcut =
    IMMEDIATE.includes(key) || actionFor(key) !== undefined || (ahead !== undefined && key === "z");
  if (
    isInField ||
    waiting ||
    now < typingUntil ||
    !isShortcut ||
    localStorage.getItem(SHORTCUTS_OFF) !== null
  ) {
    cancelWaiting();
    typingUntil = now + TYPING_MS;
    if (ahead?.note !== undefined && key !== "Dead")
      ahead.note = key === "Backspace" ? ahead.note.slice(0, -1) : ahead.note + key;
    if (ahead?.note !== undefined || (key === " " && !isInField)) event.preventDefault();
    return;
  }

  event.preventDefault();
  if (key === "n") typingUntil = now + TYPING_MS;
  if (key === "n" && ahead) ahead.note = "";
  else if (IMMEDIATE.includes(key)) actionFor(key)?.();
  else waiting = { key, timer: window.setTimeout(act, ALONE_MS, key, actionFor(key)) };
}

if (typeof document !== "undefined") {
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", () => {
    cancelWaiting();
    typingUntil = 0;
  });
}

export function useShortcuts(actions: Actions): void {
  const current = useEffectEvent(() => actions);
  // Before the paint, so that a key works as soon as its hint shows.
  useLayoutEffect(() => {
    const read = (): Actions => current();
    pages.add(read);
    return () => {
      pages.delete(read);
      // A key that was pressed on this page must not act on the next.
      if (waiting && waiting.key !== "z") cancelWaiting();
    };
  }, []);
}

/** From now until `arrive`, no key changes anything, and a note is kept for the task that is loading. */
export function leave(): void {
  ahead = { ...ahead, until: performance.now() + LONGEST_LOAD_MS };
}

/** Gives what was typed for this page while it loaded. */
export function arrive(): { note?: string; undoes?: boolean } {
  const typed = ahead ?? {};
  ahead = undefined;
  if ("undoes" in typed && typed.undoes) window.setTimeout(act, ALONE_MS, "z");
  return typed;
}
