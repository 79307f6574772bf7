"use client";

import type { ReactNode } from "react";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import { visible } from "@/lib/text/visible";
import { Button } from "../ui/button";
import { Notice } from "../ui/notice";
import type { Draft } from "./draft-store";
import { SideBySide } from "./editor/side-by-side";
import { versionLabel } from "./version-label";

interface Props {
  base: Draft["base"];
  theirs: PolicyVersion;
  onMerge(): void;
}

export function Conflict({ base, theirs, onMerge }: Props): ReactNode {
  const title = `${visible(theirs.author ?? "Someone")} saved version ${theirs.version} while you were editing.`;
  const merge = (
    <Button variant="primary" autoFocus onClick={onMerge}>
      Merge into my draft
    </Button>
  );
  return (
    <section aria-label="Conflict" className="flex flex-col gap-2">
      <Notice role="alert" tone="high" title={title} action={merge}>
        {theirs.note && (
          <p>
            Their note:{" "}
            <q>
              <bdi>{visible(theirs.note)}</bdi>
            </q>
          </p>
        )}
        Your draft is not saved, and is still in the editor. Merge this change into it, and save again.
      </Notice>
      <SideBySide
        before={base.yaml}
        beforeLabel={base.yaml ? `${versionLabel(base.version)}, where you started` : "Nothing yet"}
        after={theirs.yaml}
        afterLabel={`${versionLabel(theirs.version)}, theirs`}
      />
    </section>
  );
}
