import { useEffect, useMemo, useState } from "react";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import { presetYaml } from "@/lib/policy/names";
import { type Draft, keepDraft, leaveSuggestion, readDraft, readSuggestion } from "./draft-store";
import { inStyleOf, plainText } from "./editor/line-endings";

export interface DraftOptions {
  name: string;
  /** Absent for a policy that is not saved yet. */
  policy: PolicyVersion | undefined;
  canSave: boolean;
  /** Whether to start from the text that another page left. */
  takesSuggestion: boolean;
}

interface DraftState extends Draft {
  /** The text as it would be saved. */
  yaml: string;
  unsaved: boolean;
  source: "saved" | "suggested" | "restored";
  setText(text: string): void;
  setBase(base: Draft["base"]): void;
}

export const STARTER = `# Lists add to the preset's, and single values replace them.\n${presetYaml("default")}`;

function firstDraft({
  name,
  policy,
  canSave,
  takesSuggestion,
}: DraftOptions): Draft & Pick<DraftState, "source"> {
  const base = { version: policy?.version ?? 0, yaml: policy?.yaml ?? "" };
  const suggestion = canSave && takesSuggestion ? readSuggestion() : undefined;
  if (suggestion !== undefined) return { base, text: plainText(suggestion), source: "suggested" };
  const kept = canSave ? readDraft(name) : undefined;
  if (kept) return { ...kept, source: "restored" };
  return { base, text: plainText(policy?.yaml ?? STARTER), source: "saved" };
}

/** The text being edited and the version that it started from. Only for the browser. */
export function useDraft(options: DraftOptions): DraftState {
  const { name, canSave, takesSuggestion } = options;
  const [first] = useState(() => firstDraft(options));
  const [text, setText] = useState(first.text);
  const [base, setBase] = useState(first.base);
  const yaml = useMemo(() => inStyleOf(base.yaml, text), [base, text]);
  const unsaved = yaml !== (base.yaml || STARTER);

  useEffect(() => {
    if (!canSave) return;
    if (takesSuggestion) leaveSuggestion(undefined);
    keepDraft(name, unsaved ? { text, base: { version: base.version, yaml: base.yaml } } : undefined);
  }, [name, canSave, takesSuggestion, unsaved, text, base]);

  return { text, base, yaml, unsaved, source: first.source, setText, setBase };
}
