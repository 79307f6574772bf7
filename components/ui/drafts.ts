// What someone has typed and not yet sent. It outlasts a navigation, a closed tab and an ended session.
import { useSyncExternalStore } from "react";

const PREFIX = "sandbox-audit.draft";
const listeners = new Set<() => void>();
/** Storage may be full or switched off, and typing must go on without it. */
const unstored = new Map<string, string | undefined>();

/** The page says who is signed in, so that the next user of this browser does not get these drafts. */
const keyOf = (name: string): string =>
  `${PREFIX} ${document.querySelector<HTMLElement>("[data-user]")?.dataset.user} ${name}`;

export function readDraft(name: string): string | undefined {
  try {
    return unstored.has(keyOf(name))
      ? unstored.get(keyOf(name))
      : (localStorage.getItem(keyOf(name)) ?? undefined);
  } catch {
    return undefined;
  }
}

/** An empty text removes the draft. */
export function keepDraft(name: string, text: string | undefined): void {
  try {
    if (text) localStorage.setItem(keyOf(name), text);
    else localStorage.removeItem(keyOf(name));
    unstored.delete(keyOf(name));
  } catch {
    unstored.set(keyOf(name), text);
  }
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** As `useState`, for a text box. */
export function useDraftText(name: string): [string, (text: string) => void] {
  const text = useSyncExternalStore(
    subscribe,
    () => readDraft(name) ?? "",
    () => "",
  );
  return [text, (typed) => keepDraft(name, typed)];
}
