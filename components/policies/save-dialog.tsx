"use client";

import { type FormEvent, type ReactNode, useMemo, useState } from "react";
import type { PolicyVersion } from "@/lib/policies/policy";
import { Button } from "../ui/button";
import { Field } from "../ui/field";
import { Modal } from "../ui/modal";
import { Refusal } from "../ui/refusal";
import { usePost } from "../ui/use-post";
import { ReplayAnswer, useReplay } from "./draft-replay";
import type { Draft } from "./draft-store";
import { checkDraft } from "./editor/check-draft";
import { SideBySide } from "./editor/side-by-side";
import { ProblemList } from "./problem-list";
import { versionLabel } from "./version-label";
import { WeakeningNotice } from "./weakening-notice";

interface Props {
  name: string;
  base: Draft["base"];
  /** Absent for a new policy. Its label is the one that is offered for the new version. */
  current: PolicyVersion | undefined;
  yaml: string;
  /** The version that `yaml` is the text of, in a rollback. */
  restores?: number;
  onSaved(saved: PolicyVersion): void;
  onRefused(): void;
  onClose(): void;
}

/** The last look before a new version: its effect on stored runs, its warnings and its diff. */
export function SaveDialog({
  name,
  base,
  current,
  yaml,
  restores,
  onSaved,
  onRefused,
  onClose,
}: Props): ReactNode {
  const replay = useReplay(name, yaml);
  const problems = useMemo(() => checkDraft(yaml), [yaml]);
  const { post, busy, refusal } = usePost(onRefused);
  const [label, setLabel] = useState(current?.only_for ?? "");
  // Jobs outside the present trial's label come from the version that they have now.
  const staysOnTrial = current?.only_for && label.trim() === current.only_for;
  const inUse = (staysOnTrial ? undefined : current?.otherwise) ?? base;
  const replayed = replay !== undefined && "reply" in replay;

  const save = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const note = new FormData(event.currentTarget).get("note");
    const fields = { base_version: base.version, note, only_for: label.trim() || null };
    if (restores === undefined) post(`policies/${name}`, { ...fields, yaml }, onSaved, "PUT");
    else post(`policies/${name}/rollback`, { ...fields, version: restores }, onSaved);
  };

  return (
    <Modal
      wide
      title={restores === undefined ? `Save ${name}` : `Roll ${name} back to version ${restores}`}
      onClose={() => busy || onClose()}
    >
      <form onSubmit={save} className="flex flex-col gap-4">
        <Field
          label="Note"
          name="note"
          maxLength={1000}
          autoComplete="off"
          placeholder={restores === undefined ? "Why it changes" : `Rolled back to version ${restores}`}
        />
        {current && (
          <Field
            label="Only for jobs with this label"
            hint="Other jobs keep the version that all jobs last got. Left empty, it is for all jobs."
            placeholder="team=data"
            autoComplete="off"
            value={label}
            onChange={({ target }) => setLabel(target.value)}
          />
        )}
        <WeakeningNotice before={inUse.yaml} after={yaml} report={replayed ? replay.reply : undefined} />
        <ReplayAnswer answer={replay} />
        {problems.length > 0 && <ProblemList problems={problems} />}
        <SideBySide
          before={inUse.yaml}
          beforeLabel={inUse.yaml ? `${versionLabel(inUse.version)}, in use` : "Nothing yet"}
          after={yaml}
          afterLabel={`${versionLabel(base.version + 1)}, new`}
        />
        <div className="sticky -bottom-5 z-10 -mx-5 -mb-5 flex flex-col gap-3 border-t bg-surface px-5 py-3">
          <Refusal>{refusal}</Refusal>
          <div className="flex flex-wrap items-center justify-end gap-2">
            <p className="grow text-muted max-sm:hidden">It holds for the runs that start from now on.</p>
            <Button onClick={onClose}>Cancel</Button>
            <Button
              type="submit"
              variant={replayed ? "primary" : "secondary"}
              aria-busy={busy}
              className="aria-busy:opacity-50"
            >
              {replayed ? `Save version ${base.version + 1}` : "Save without a replay"}
            </Button>
          </div>
        </div>
      </form>
    </Modal>
  );
}
