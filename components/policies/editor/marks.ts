import type { Diagnostic } from "@codemirror/lint";
import { StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Place } from "@/lib/policy/parse/written-policy";
import type { Problem } from "./check-draft";

/** Clamped, since the text may have moved on since it was checked. */
export function offsetOf(doc: Text, { line, column }: Place): number {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return Math.min(from + column - 1, to);
}

/** Underlines the key or value that starts at the problem's place. */
export function diagnosticOf(doc: Text, problem: Problem): Diagnostic {
  const from = offsetOf(doc, problem);
  const rest = doc.sliceString(from, doc.lineAt(from).to);
  const length = rest.slice(1).search(/[\s,\]}]|:(\s|$)|$/) + Math.min(rest.length, 1);
  return { from, to: from + length, severity: problem.severity, message: problem.message };
}

export const citeLines = StateEffect.define<readonly number[]>();
const CITED = Decoration.line({ class: "cm-citedLine" });

/** Highlights the lines of the rules that Explain names. */
export const citedLines = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { changes, effects, newDoc }) {
    const cited = effects.find((effect) => effect.is(citeLines));
    if (!cited) return marks.map(changes);
    const starts = cited.value.map((line: number) => CITED.range(offsetOf(newDoc, { line, column: 1 })));
    return Decoration.set(starts, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});
