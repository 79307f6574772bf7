import * as z from "zod/mini";

/** Where another page leaves the text that a new policy starts from. */
const SUGGESTION_KEY = "policy-draft";

const draftSchema = z.object({
  /** Plain text, as the editor holds it. */
  text: z.string(),
  /** The saved version that it was made from. */
  base: z.object({ version: z.int(), yaml: z.string() }),
});
export type Draft = z.infer<typeof draftSchema>;

const keyOf = (name: string): string => `${SUGGESTION_KEY}:${name}`;

/** Storage may be full or switched off, and editing must go on without it. */
function withStorage<Value>(work: (storage: Storage) => Value): Value | undefined {
  try {
    return work(sessionStorage);
  } catch {
    return undefined;
  }
}

export function readSuggestion(): string | undefined {
  return withStorage((storage) => storage.getItem(SUGGESTION_KEY) ?? undefined);
}

export function leaveSuggestion(yaml: string | undefined): void {
  withStorage((storage) =>
    yaml === undefined ? storage.removeItem(SUGGESTION_KEY) : storage.setItem(SUGGESTION_KEY, yaml),
  );
}

export function readDraft(name: string): Draft | undefined {
  return withStorage((storage) => draftSchema.parse(JSON.parse(storage.getItem(keyOf(name)) ?? "")));
}

/** For this tab's lifetime, since nothing can warn before the browser's Back button. */
export function keepDraft(name: string, draft: Draft | undefined): void {
  withStorage((storage) =>
    draft ? storage.setItem(keyOf(name), JSON.stringify(draft)) : storage.removeItem(keyOf(name)),
  );
}
