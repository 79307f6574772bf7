import * as z from "zod/mini";
import * as drafts from "../ui/drafts";

/** Where another page leaves the text that a new policy starts from. */
const SUGGESTION_KEY = "suggested policy";

const draftSchema = z.object({
  /** Plain text, as the editor holds it. */
  text: z.string(),
  /** The saved version that it was made from. */
  base: z.object({ version: z.int(), yaml: z.string() }),
});
export type Draft = z.infer<typeof draftSchema>;

export const readSuggestion = (): string | undefined => drafts.readDraft(SUGGESTION_KEY);
export const leaveSuggestion = (yaml: string | undefined): void => drafts.keepDraft(SUGGESTION_KEY, yaml);

export function readDraft(name: string): Draft | undefined {
  try {
    return draftSchema.parse(JSON.parse(drafts.readDraft(`policy ${name}`) ?? ""));
  } catch {
    return undefined;
  }
}

export function keepDraft(name: string, draft: Draft | undefined): void {
  drafts.keepDraft(`policy ${name}`, draft && JSON.stringify(draft));
}
