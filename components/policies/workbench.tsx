"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useMemo, useRef, useState, useSyncExternalStore } from "react";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import type { PolicyException } from "@/lib/policy/exception";
import { policyPath } from "../paths";
import { Badge } from "../ui/badge";
import { Button } from "../ui/button";
import { CodeBlock } from "../ui/code";
import { Notice } from "../ui/notice";
import { useLeaveWarning } from "../ui/use-leave-warning";
import { send } from "../ui/use-post";
import { Conflict } from "./conflict";
import { ReplayPanel } from "./draft-replay";
import { keepDraft, leaveSuggestion } from "./draft-store";
import { checkDraft, hasError } from "./editor/check-draft";
import { plainText } from "./editor/line-endings";
import { mergeDrafts } from "./editor/merge-drafts";
import { type EditorHandle, YamlEditor } from "./editor/yaml-editor";
import { ExplainPanel, type Folders } from "./explain-panel";
import { NameButton } from "./name-button";
import { ProblemList } from "./problem-list";
import { SaveDialog } from "./save-dialog";
import { type DraftOptions, STARTER, useDraft } from "./use-draft";
import { useSettled } from "./use-settled";

interface Props extends DraftOptions {
  canReplay: boolean;
  folders: Folders;
  /** Those that hold for every run of the policy. */
  exceptions: PolicyException[];
  /** More for the side column. */
  children: ReactNode;
}

const OPENING_NOTICES = {
  saved: undefined,
  restored: "This is the unsaved draft that you left here.",
  suggested: "This text is only a draft. Nothing changes until you save it.",
};

/** Saving and discarding take away the button that had the focus. */
function takeStrayFocus(element: HTMLElement | null): void {
  if (document.activeElement === document.body) element?.focus();
}

function Editing(props: Props): ReactNode {
  const { name, policy, canSave, canReplay, folders, exceptions, children } = props;
  const router = useRouter();
  const editor = useRef<EditorHandle>(null);
  const { text, base, yaml, unsaved, source, setText, setBase } = useDraft(props);
  const checked = useSettled(yaml);
  const problems = useMemo(() => checkDraft(checked), [checked]);
  const invalid = hasError(problems);
  const [cited, setCited] = useState<number[]>([]);
  const [saving, setSaving] = useState(false);
  const [notice, setNotice] = useState(OPENING_NOTICES[source]);
  const [fetched, setLatest] = useState(policy);
  const latest = (policy?.version ?? 0) > (fetched?.version ?? 0) ? policy : fetched;
  const theirs = latest && latest.version > base.version ? latest : undefined;
  useLeaveWarning(unsaved);

  async function lookForConflict(): Promise<void> {
    const answer = await send<PolicyVersion>("GET", `policies/${name}`);
    if (!("reply" in answer) || answer.reply.version <= base.version) return;
    setLatest(answer.reply);
    setSaving(false);
    setNotice(undefined);
  }

  function continueFrom(newBase: typeof base, newText: string, message: string): void {
    setBase(newBase);
    editor.current?.replace(newText);
    setNotice(message);
    router.refresh();
  }

  function merge(other: PolicyVersion): void {
    const label = `version ${other.version}`;
    const merged = mergeDrafts(plainText(base.yaml), text, plainText(other.yaml), label);
    continueFrom(other, merged, `Your draft now starts from ${label}. Check it, and save.`);
    editor.current?.goTo(checkDraft(merged)[0] ?? { line: 1, column: 1 });
  }

  function discard(): void {
    const saved = theirs ?? base;
    continueFrom(
      saved,
      plainText(saved.yaml || STARTER),
      "Discarded. Undo in the editor brings your text back.",
    );
  }

  function finish(saved: PolicyVersion): void {
    setBase(saved);
    setSaving(false);
    setNotice(`Saved as version ${saved.version}.`);
    if (props.takesSuggestion) router.replace(policyPath(name), { scroll: false });
    else router.refresh();
  }

  function handOver(): void {
    keepDraft(name, undefined);
    leaveSuggestion(yaml);
  }

  return (
    <>
      {theirs && <Conflict base={base} theirs={theirs} onMerge={() => merge(theirs)} />}
      {notice && !theirs && (
        <div key={notice} ref={takeStrayFocus} tabIndex={-1} className="outline-none">
          <Notice role="status" tone={unsaved ? "low" : "good"} title={notice} />
        </div>
      )}
      <div className="grid items-start gap-x-6 gap-y-5 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <div className="flex min-w-0 flex-col gap-2">
          <div className="flex min-h-8 flex-wrap items-center gap-2">
            <h2 className="font-semibold">YAML</h2>
            {unsaved && <Badge tone="medium">Not saved</Badge>}
            {canSave ? (
              <div className="ml-auto flex gap-2">
                {!policy && <NameButton label="Rename" initial={name} onNamed={handOver} />}
                {unsaved && <Button onClick={discard}>Discard</Button>}
                <Button
                  variant="primary"
                  disabled={invalid || yaml === base.yaml || theirs !== undefined}
                  // The last keys may not have been checked yet.
                  onClick={() => setSaving(!hasError(checkDraft(yaml)))}
                >
                  Review and save
                </Button>
              </div>
            ) : (
              <p className="ml-auto text-muted">Only admins can edit it.</p>
            )}
          </div>
          <YamlEditor
            ref={editor}
            label="Policy YAML"
            initial={text}
            onChange={canSave ? setText : undefined}
            problems={problems}
            cited={cited}
          />
          <ProblemList problems={problems} goTo={(place) => editor.current?.goTo(place)} />
          {canSave && (
            <p className="text-xs text-muted max-sm:hidden">
              Ctrl+Space completes, F8 goes to the next problem, and pointing at a key describes it.
            </p>
          )}
        </div>
        <div className="flex min-w-0 flex-col gap-5 lg:pt-3">
          <ExplainPanel yaml={checked} folders={folders} exceptions={exceptions} onCite={setCited} />
          {canReplay && <ReplayPanel name={name} yaml={yaml} invalid={invalid} />}
          {children}
        </div>
      </div>
      {saving && (
        <SaveDialog
          name={name}
          base={base}
          current={latest}
          yaml={yaml}
          onSaved={finish}
          onRefused={() => void lookForConflict()}
          onClose={() => setSaving(false)}
        />
      )}
    </>
  );
}

const neverChanges = () => (): void => {};

/** The server sends the text alone, since only the browser knows of a draft. */
export function Workbench(props: Props): ReactNode {
  const inBrowser = useSyncExternalStore(
    neverChanges,
    () => true,
    () => false,
  );
  return inBrowser ? <Editing {...props} /> : <CodeBlock>{plainText(props.policy?.yaml ?? "")}</CodeBlock>;
}
