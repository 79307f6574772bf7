"use client";

import { Check, Copy, Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { leaveSuggestion } from "../policies/draft-store";
import { NameButton } from "../policies/name-button";
import { Button, ButtonAnchor } from "../ui/button";

export function SuggestionActions({ yaml, mayCreate }: { yaml: string; mayCreate: boolean }): ReactNode {
  const [copied, setCopied] = useState<boolean>();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(yaml);
      setCopied(true);
    } catch {
      // Over plain HTTP a page has no clipboard.
      setCopied(false);
    }
  };
  return (
    <>
      <p role="status" className={copied === false ? "self-center text-xs text-muted" : "sr-only"}>
        {copied === true && "Copied."}
        {copied === false && "The browser would not copy it. Download it instead."}
      </p>
      <Button onClick={copy}>{copied ? <Check aria-hidden /> : <Copy aria-hidden />} Copy</Button>
      <ButtonAnchor
        href={`data:application/yaml;charset=utf-8,${encodeURIComponent(yaml)}`}
        download="policy.yaml"
      >
        <Download aria-hidden /> Download
      </ButtonAnchor>
      {mayCreate && <NameButton primary label="Open as a new policy" onNamed={() => leaveSuggestion(yaml)} />}
    </>
  );
}
