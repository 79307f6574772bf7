"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "./button";
import { Input } from "./field";

/** A token or a link that is shown this once. */
export function Secret({ label, value }: { label: string; value: string }): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState<boolean>();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(value);
      setCopied(true);
    } catch {
      // Over plain HTTP a page has no clipboard.
      field.current?.select();
      setCopied(false);
    }
  };
  return (
    <div className="grid gap-1.5">
      <div className="flex gap-2">
        <Input
          ref={field}
          aria-label={label}
          value={value}
          readOnly
          autoFocus
          onFocus={({ target }) => target.select()}
          className="w-0 grow font-mono text-xs"
        />
        <Button onClick={copy}>{copied ? <Check aria-hidden /> : <Copy aria-hidden />} Copy</Button>
      </div>
      <p role="status" className="text-xs text-muted">
        {copied === undefined && "Copy it now. It is not shown again."}
        {copied === true && "Copied."}
        {copied === false && "The browser would not copy it. It is selected, so copy it with the keyboard."}
      </p>
    </div>
  );
}
