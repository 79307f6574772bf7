// What someone has typed and not yet sent. It outlasts a navigation, a closed tab and an ended session.
"use client";

import { useState, useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
/** This tab's drafts, so that another tab's typing never changes them. Also works when storage is full or switched off. */
const shownHere = new Map<string, string | undefined>();
let owner = "";

const keyOf = (name: string): string => `sandbox-audit.draft ${owner} ${name}`;
const setOwner = (userId: string): string => (owner = userId);

/** Says who is signed in, so that the next user of this browser does not get these drafts. Render it before them. */
export function DraftOwner({ userId }: { userId: string }): null {
  useState(() => setOwner(userId));
  return null;
}

export function readDraft(name: string): string | undefined {
  const key = keyOf(name);
  try {
    if (!shownHere.has(key)) shownHere.set(key, localStorage.getItem(key) ?? undefined);
  } catch {
    // Without storage there is no earlier draft.
  }
  return shownHere.get(key);
}

/** An empty text removes the draft, unless another tab has stored its own since. */
export function keepDraft(name: string, text: string | undefined): void {
  const [key, earlier] = [keyOf(name), readDraft(name)];
  shownHere.set(key, text || undefined);
  try {
    if (text) localStorage.setItem(key, text);
    else if (localStorage.getItem(key) === earlier) localStorage.removeItem(key);
  } catch {
    // The draft then lasts as long as the tab does.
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
