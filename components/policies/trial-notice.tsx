"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { Notice } from "../ui/notice";
import { SaveDialog } from "./save-dialog";
import { versionLabel } from "./version-label";

/** For a policy whose newest version is only for some jobs. */
export function TrialNotice({ policy, canSave }: { policy: PolicyVersion; canSave: boolean }): ReactNode {
  const router = useRouter();
  const [saving, setSaving] = useState(false);
  const { name, version, yaml, only_for, otherwise } = policy;
  if (!only_for || !otherwise) return null;
  const close = (): void => {
    setSaving(false);
    router.refresh();
  };
  return (
    <>
      <Notice
        tone="low"
        title={
          <>
            {versionLabel(version)} is only for jobs labelled <Code limit={60}>{only_for}</Code>
          </>
        }
        action={canSave && <Button onClick={() => setSaving(true)}>Roll out to all</Button>}
      >
        All other jobs still get{" "}
        {otherwise.version === 0 ? "the built-in preset" : `version ${otherwise.version}`}.
      </Notice>
      {saving && (
        <SaveDialog
          name={name}
          base={policy}
          current={policy}
          isForAll
          yaml={yaml}
          onSaved={close}
          onRefused={router.refresh}
          onClose={close}
        />
      )}
    </>
  );
}
