"use client";

import { type FormEvent, type ReactNode, useMemo } from "react";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import { visible } from "@/lib/text/visible";
import { Button } from "../ui/button";
import { useDraftText } from "../ui/drafts";
import { Field } from "../ui/field";
import { Modal } from "../ui/modal";
import { Notice } from "../ui/notice";
import { Refusal } from "../ui/refusal";
import { usePost } from "../ui/use-post";
import { ReplayAnswer, useReplay } from "./draft-replay";
import type { Draft } from "./draft-store";
import { checkDraft } from "./editor/check-draft";
import { SideBySide } from "./editor/side-by-side";
import { ProblemList } from "./problem-list";
import { versionLabel } from "./version-label";
import { type Change, WeakeningNotice } from "./weakening-notice";

interface Props {
  name: string;
  base: Draft["base"];
  /** Absent for a new policy. */
  current: PolicyVersion | undefined;
  /** Offer the new version to all jobs, even if the current one is on trial. */
  isForAll?: boolean;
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
  isForAll,
  yaml,
  restores,
  onSaved,
  onRefused,
  onClose,
}: Props): ReactNode {
  const replay = useReplay(name, yaml);
  const problems = useMemo(() => checkDraft(yaml), [yaml]);
  const { post, busy, refusal } = usePost(onRefused);
  const purpose = `${name} ${restores ?? (isForAll ? "for all" : "draft")}`;
  const [note, setNote] = useDraftText(`policy note ${purpose}`);
  // An empty draft is no draft, so a label that was cleared is kept as a space.
  const [typedLabel, setLabel] = useDraftText(`policy label ${purpose}`);
  const trial = current?.only_for;
  const label = (typedLabel || (isForAll ? "" : (trial ?? ""))).trimStart();
  const others = trial && label.trim() !== trial ? current.otherwise : undefined;
  const inUse = others ?? base;
  const changes: Change[] = [{ before: inUse.yaml, after: yaml }];
  if (others) changes.push({ label: trial ?? "", before: base.yaml, after: label ? others.yaml : yaml });
  const replayed = replay !== undefined && "reply" in replay;

  const save = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const fields = { base_version: base.version, note, only_for: label.trim() || null };
    const finish = (saved: PolicyVersion): void => {
      setNote("");
      setLabel("");
      onSaved(saved);
    };
    if (restores === undefined) post(`policies/${name}`, { ...fields, yaml }, finish, "PUT");
    else post(`policies/${name}/rollback`, { ...fields, version: restores }, finish);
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
          value={note}
          onChange={({ target }) => setNote(target.value)}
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
            onChange={({ target }) => setLabel(target.value || " ")}
          />
        )}
        {others && (
          <Notice
            tone="low"
            title={`This ends the trial of version ${base.version} on ${visible(trial ?? "")}.`}
          />
        )}
        <WeakeningNotice changes={changes} report={replayed ? replay.reply : undefined} />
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
            <Button type="submit" variant={replayed ? "primary" : "secondary"} aria-busy={busy}>
              {replayed ? `Save version ${base.version + 1}` : "Save without a replay"}
            </Button>
          </div>
        </div>
      </form>
    </Modal>
  );
}
