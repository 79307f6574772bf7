import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { getNonce } from "get-nonce";

// The page's own colour roles, so light and dark need nothing more.
const color = (role: string): string => `var(--color-${role})`;
const tint = (role: string, percent: number): string =>
  `color-mix(in srgb, ${color(role)} ${percent}%, transparent)`;
const wavy = (role: string): Record<string, string> => ({
  backgroundImage: "none",
  textDecoration: `underline wavy ${color(role)}`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});
const PROSE = { fontFamily: "var(--font-sans)", padding: "6px 10px", maxWidth: "min(26rem, 85vw)" };

const theme = EditorView.theme({
  "&": { color: color("ink"), fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--font-mono)", lineHeight: "1.6" },
  ".cm-content": { caretColor: color("ink"), padding: "8px 0" },
  ".cm-gutters": { backgroundColor: color("canvas"), color: color("muted"), borderColor: color("line") },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 6px 0 10px" },
  ".cm-specialChar": { color: color("critical") },
  ".cm-line.cm-citedLine": {
    backgroundColor: tint("accent", 12),
    boxShadow: `inset 3px 0 ${color("accent")}`,
  },
  "&.cm-focused .cm-matchingBracket": { backgroundColor: tint("accent", 18) },

  ".cm-lintRange-error": wavy("critical"),
  ".cm-lintRange-warning": wavy("medium"),
  ".cm-diagnostic, .cm-keyHelp, .cm-tooltip.cm-completionInfo": PROSE,
  ".cm-tooltip": {
    backgroundColor: color("surface"),
    border: `1px solid ${color("edge")}`,
    borderRadius: "6px",
    boxShadow: "0 4px 12px #0002",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    fontFamily: "var(--font-mono)",
    maxHeight: "16em",
    borderRadius: "5px",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 10px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: color("accent"), color: color("on-accent") },
  ".cm-panels": { backgroundColor: color("sunken"), color: color("ink"), borderColor: color("line") },
  ".cm-textfield, .cm-button": {
    background: color("surface"),
    border: `1px solid ${color("edge")}`,
    fontSize: "12px",
  },

  "&.cm-merge-a .cm-changedLine": { backgroundColor: tint("critical", 7) },
  "&.cm-merge-b .cm-changedLine": { backgroundColor: tint("good", 7) },
  "&.cm-merge-a .cm-changedText": { background: tint("critical", 16) },
  "&.cm-merge-b .cm-changedText": { background: tint("good", 16) },
  ".cm-changedLine span": { color: color("ink") },
  ".cm-collapsedLines": { background: color("sunken"), color: color("muted") },
  // Few fonts have the library's ornament.
  ".cm-collapsedLines:before, .cm-collapsedLines:after": { content: "none" },
});

const syntax = HighlightStyle.define([
  { tag: tags.propertyName, color: color("accent") },
  { tag: tags.string, color: color("good") },
  { tag: [tags.labelName, tags.typeName], color: color("high") },
  { tag: [tags.comment, tags.meta, tags.punctuation], color: color("muted") },
]);

/** What every view of a policy's text has. `label` is its name for screen readers. */
export function policyLook(label: string): Extension {
  return [
    EditorView.cspNonce.of(getNonce() ?? ""),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorView.lineWrapping,
    lineNumbers(),
    highlightSpecialChars(),
    yaml(),
    syntaxHighlighting(syntax),
    theme,
  ];
}
