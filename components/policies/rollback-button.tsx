"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import { visible } from "@/lib/text/visible";
import { policyPath, withQuery } from "../paths";
import { Button } from "../ui/button";
import { send } from "../ui/use-post";
import { SaveDialog } from "./save-dialog";

export function RollbackButton({ name, version }: { name: string; version: number }): ReactNode {
  const router = useRouter();
  const [texts, setTexts] = useState<{ current: PolicyVersion; old: PolicyVersion }>();
  const [refusal, setRefusal] = useState<string>();

  async function open(): Promise<void> {
    const [current, old] = await Promise.all([
      send<PolicyVersion>("GET", `policies/${name}`),
      send<PolicyVersion>("GET", `policies/${name}/versions/${version}`),
    ]);
    if ("refusal" in current) return setRefusal(current.refusal);
    if ("refusal" in old) return setRefusal(old.refusal);
    setRefusal(undefined);
    setTexts({ current: current.reply, old: old.reply });
  }

  function finish(saved: PolicyVersion): void {
    setTexts(undefined);
    router.push(withQuery(policyPath(name), { view: "history", to: String(saved.version) }));
  }

  return (
    <>
      <Button aria-label={`Roll back to version ${version}`} onClick={open}>
        Roll back
      </Button>
      {refusal && (
        <p role="alert" className="text-xs text-critical">
          {visible(refusal)}
        </p>
      )}
      {texts && (
        <SaveDialog
          name={name}
          base={texts.current}
          current={texts.current}
          isForAll
          yaml={texts.old.yaml}
          restores={version}
          onSaved={finish}
          // Shows what another admin saved meanwhile, beside the refusal.
          onRefused={() => void open()}
          onClose={() => setTexts(undefined)}
        />
      )}
    </>
  );
}
