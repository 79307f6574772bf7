import type { ReactNode } from "react";
import { visible } from "@/lib/text/visible";
import { shortenMiddle } from "../format";

/**
 * Text from a job, in monospace. Hidden characters are escaped, and `dir` isolates right-to-left
 * letters from the words around them. Beyond `limit` characters it is shortened in the middle.
 */
export function Code({ children, limit = Infinity }: { children: string; limit?: number }): ReactNode {
  const whole = visible(children);
  const shown = shortenMiddle(whole, limit);
  return (
    <code
      dir="ltr"
      title={shown === whole ? undefined : whole}
      className="text-[0.92em] wrap-anywhere whitespace-break-spaces"
    >
      {shown}
    </code>
  );
}

/** Several lines of untrusted text, keeping the line breaks and nothing else that is hidden. */
export function visibleLines(text: string): string {
  return text.split(/\r?\n/).map(visible).join("\n");
}

export function CodeBlock({ children }: { children: string }): ReactNode {
  return (
    <pre
      dir="ltr"
      className="rounded-md bg-sunken p-3 text-left text-xs leading-5 wrap-anywhere whitespace-pre-wrap text-ink"
    >
      {visibleLines(children)}
    </pre>
  );
}
