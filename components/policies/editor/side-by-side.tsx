"use client";

import { MergeView } from "@codemirror/merge";
import { EditorState, type EditorStateConfig } from "@codemirror/state";
import { type ReactNode, useEffect, useRef } from "react";
import { Panel } from "../../ui/panel";
import { plainText } from "./line-endings";
import { policyLook } from "./look";
import { DIFF_CONFIG } from "./merge-drafts";

interface Props {
  before: string;
  beforeLabel: string;
  after: string;
  afterLabel: string;
}

function side(yaml: string, label: string): EditorStateConfig {
  return { doc: plainText(yaml), extensions: [policyLook(label), EditorState.readOnly.of(true)] };
}

export function SideBySide({ before, beforeLabel, after, afterLabel }: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const looksSame = plainText(before) === plainText(after);
  useEffect(() => {
    const view = new MergeView({
      parent: parent.current ?? undefined,
      a: side(before, beforeLabel),
      b: side(after, afterLabel),
      collapseUnchanged: looksSame ? undefined : { margin: 3, minSize: 8 },
      diffConfig: DIFF_CONFIG,
    });
    return () => view.destroy();
  }, [before, beforeLabel, after, afterLabel, looksSame]);

  return (
    <Panel className="isolate shrink-0">
      <div aria-hidden className="grid grid-cols-2 border-b bg-sunken text-xs font-medium *:px-3 *:py-1.5">
        <span>{beforeLabel}</span>
        <span>{afterLabel}</span>
      </div>
      {looksSame && (
        <p className="border-b px-3 py-2 text-muted">
          {before === after
            ? "The two are the same."
            : "They differ only in line endings or a byte order mark."}
        </p>
      )}
      <div ref={parent} className="-outline-offset-2 outline-accent has-[.cm-focused]:outline-2" />
    </Panel>
  );
}
