"use client";

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintGutter, nextDiagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { type ReactNode, type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from "react";
import type { Place } from "@/lib/policy/parse/written-policy";
import type { Problem } from "./check-draft";
import { policyLook } from "./look";
import { citedLines, citeLines, diagnosticOf, offsetOf } from "./marks";
import { schemaHelp } from "./schema-help";

export interface EditorHandle {
  goTo(place: Place): void;
  /** As one step that can be undone. */
  replace(text: string): void;
}

interface Props {
  label: string;
  /** Plain text, read once. From then on the editor owns it. */
  initial: string;
  /** Without it the text is read-only. */
  onChange?(text: string): void;
  problems?: Problem[];
  cited?: readonly number[];
  ref?: Ref<EditorHandle>;
}

/** Tab is left to the browser, so the keyboard is never trapped. */
export function YamlEditor({ label, initial, onChange, problems, cited, ref }: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const firstState = useEffectEvent(() =>
    EditorState.create({
      doc: initial,
      extensions: [
        policyLook(label),
        EditorState.readOnly.of(!onChange),
        onChange ? [history(), bracketMatching()] : [],
        problems ? lintGutter() : [],
        schemaHelp,
        citedLines,
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, { key: "F8", run: nextDiagnostic }]),
        EditorView.theme({ "&": { maxHeight: "65dvh" }, ".cm-content, .cm-gutter": { minHeight: "20rem" } }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && changed(state.doc.toString())),
      ],
    }),
  );

  useEffect(() => {
    const view = new EditorView({ parent: parent.current ?? undefined, state: firstState() });
    editor.current = view;
    return () => view.destroy();
  }, []);

  useEffect(() => {
    const view = editor.current;
    if (!view || !problems) return;
    view.dispatch(
      setDiagnostics(
        view.state,
        problems.map((problem) => diagnosticOf(view.state.doc, problem)),
      ),
    );
  }, [problems]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !cited) return;
    view.dispatch({ effects: citeLines.of(cited) });
    const [line] = cited;
    if (line === undefined || view.hasFocus) return;
    // Only the editor scrolls: the page must stay on the question being typed.
    const { top } = view.lineBlockAt(offsetOf(view.state.doc, { line, column: 1 }));
    view.scrollDOM.scrollTop = top - view.scrollDOM.clientHeight / 2;
  }, [cited]);

  useImperativeHandle(ref, () => ({
    goTo(place) {
      const view = editor.current;
      view?.dispatch({ selection: { anchor: offsetOf(view.state.doc, place) }, scrollIntoView: true });
      view?.focus();
    },
    replace(insert) {
      const view = editor.current;
      view?.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert },
        annotations: isolateHistory.of("full"),
      });
    },
  }));

  return (
    <div
      ref={parent}
      className="isolate min-h-80 min-w-0 overflow-hidden rounded-lg border bg-surface outline-accent has-[.cm-focused]:outline-2"
    />
  );
}
