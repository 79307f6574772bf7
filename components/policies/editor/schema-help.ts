import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  insertCompletionText,
  startCompletion,
} from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { type EditorView, hoverTooltip, type Tooltip } from "@codemirror/view";
import { type KeyHelp, policyKeyHelp } from "@/lib/policy/parse/json-schema";
import { placeAfter } from "./cursor-place";

const POLICY: KeyHelp = { name: "", description: "", holds: "keys", choices: [], keys: policyKeyHelp() };

function helpAt(path: string[]): KeyHelp | undefined {
  return path.reduce<KeyHelp | undefined>(
    (parent, step) => parent?.keys.find(({ name }) => name === step),
    POLICY,
  );
}

/** Writes the key with what follows it, and goes on to offer its keys or values. */
function keyOption(key: KeyHelp, inline: boolean): Completion {
  return {
    label: key.name,
    info: key.description,
    apply(view, _completion, from, to) {
      const line = view.state.doc.lineAt(from);
      const hasColon = view.state.sliceDoc(to, to + 1) === ":";
      const deeper = `\n${" ".repeat(from - line.from + 2)}`;
      const opening = inline ? ": " : { keys: `:${deeper}`, list: `:${deeper}- `, value: ": " }[key.holds];
      view.dispatch(insertCompletionText(view.state, key.name + (hasColon ? "" : opening), from, to));
      if (!hasColon) startCompletion(view);
    },
  };
}

function complete(context: CompletionContext): CompletionResult | null {
  const from = context.matchBefore(/[\w-]*/)?.from ?? context.pos;
  const before = context.state.sliceDoc(0, from);
  if (/[^\s{[,]/.test(before.slice(-1))) return null;
  const place = placeAfter(before);
  const help = place && helpAt(place.path);
  if (!place || !help) return null;
  // Unasked on an empty line, a list of keys would take the Enter that was meant for a blank line.
  if (place.expects === "key" && from === context.pos && !context.explicit) return null;
  const options =
    place.expects === "key"
      ? help.keys.map((key) => keyOption(key, place.inline))
      : help.choices.map((label) => ({ label }));
  return { from, options, validFor: /^[\w-]*$/ };
}

function describeKey({ state }: EditorView, position: number): Tooltip | null {
  const word = state.wordAt(position);
  if (!word || state.sliceDoc(word.to, word.to + 1) !== ":") return null;
  const place = placeAfter(state.sliceDoc(0, word.from));
  const help = place && helpAt([...place.path, state.sliceDoc(word.from, word.to)]);
  if (!help) return null;
  const choices = help.choices.length > 1 ? ` One of: ${help.choices.join(", ")}.` : "";
  const dom = Object.assign(document.createElement("div"), {
    className: "cm-keyHelp",
    textContent: help.description + choices,
  });
  return { pos: word.from, end: word.to, above: true, create: () => ({ dom }) };
}

/** Completion of keys and enumerated values, and each key's description on hover. */
export const schemaHelp: Extension = [
  autocompletion({ override: [complete], icons: false }),
  hoverTooltip(describeKey),
];
