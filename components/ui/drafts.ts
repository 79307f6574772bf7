// What someone has typed and not yet sent. It outlasts a navigation, a closed tab and an ended session.
"use client";

import { useState, useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
/** What was typed in this tab. It beats what another tab has stored, and works when storage is full or switched off. */
const typedHere = new Map<string, string | undefined>();
let owner = "";

const keyOf = (name: string): string => `sandbox-audit.draft ${owner} ${name}`;
const setOwner = (userId: string): string => (owner = userId);

/** Says who is signed in, so that the next user of this browser does not get these drafts. Render it before them. */
export function DraftOwner({ userId }: { userId: string }): null {
  useState(() => setOwner(userId));
  return null;
}

export function readDraft(name: string): string | undefined {
  try {
    return typedHere.has(keyOf(name))
      ? typedHere.get(keyOf(name))
      : (localStorage.getItem(keyOf(name)) ?? undefined);
  } catch {
    return undefined;
  }
}

/** An empty text removes the draft, unless another tab has stored its own since. */
export function keepDraft(name: string, text: string | undefined): void {
  const [key, earlier] = [keyOf(name), readDraft(name)];
  if (text) typedHere.set(key, text);
  else typedHere.delete(key);
  try {
    if (text) localStorage.setItem(key, text);
    else if (localStorage.getItem(key) === earlier) localStorage.removeItem(key);
    else if (earlier !== undefined) typedHere.set(key, undefined);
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
