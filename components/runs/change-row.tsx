import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import type { FileChange } from "@/lib/events/types";
import { visible } from "@/lib/text/visible";
import { formatBytes } from "../format";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import type { Tone } from "../ui/tone";

const TONES: Record<FileChange["change"], Tone> = { added: "good", modified: "low", deleted: "critical" };
const LINE_LOOKS: Record<string, string> = {
  "+": "bg-good/15",
  "-": "bg-critical/15",
  "@": "text-muted",
  "\\": "text-muted",
};
const ROW = "flex items-start gap-2 px-3 py-2";

/** Neighbouring lines of one kind share an element, so that a long diff stays light. */
function Diff({ text }: { text: string }): ReactNode {
  const blocks: { mark: string; lines: string[] }[] = [];
  for (const line of text.replace(/\n$/, "").split("\n")) {
    if (blocks.at(-1)?.mark !== line.charAt(0)) blocks.push({ mark: line.charAt(0), lines: [] });
    blocks.at(-1)?.lines.push(line.split("\t").map(visible).join("\t"));
  }
  return (
    <pre
      dir="ltr"
      className="border-t bg-sunken py-2 text-left text-xs leading-5 wrap-anywhere whitespace-pre-wrap [tab-size:4]"
    >
      {blocks.map(({ mark, lines }, index) => (
        <span key={index} className={clsx("block px-3", LINE_LOOKS[mark])}>
          {lines.join("\n")}
        </span>
      ))}
    </pre>
  );
}

function Heading({ file: { path, change, type, size, note } }: { file: FileChange }): ReactNode {
  return (
    <>
      <span className="flex w-17 shrink-0">
        <Badge tone={TONES[change]}>{change}</Badge>
      </span>
      <span className="min-w-0 grow wrap-anywhere">
        <span className="mr-2">
          <Code limit={160}>{type === "folder" ? `${path}/` : path}</Code>
        </span>{" "}
        {note && <bdi className="text-xs text-muted">{visible(note)}</bdi>}
      </span>
      <span className="shrink-0 text-xs leading-5 text-muted tabular-nums">
        {size === undefined ? type : formatBytes(size)}
      </span>
    </>
  );
}

export function ChangeRow({ file, isOpen }: { file: FileChange; isOpen: boolean }): ReactNode {
  if (!file.diff) {
    return (
      <li className={clsx(ROW, "pl-9")}>
        <Heading file={file} />
      </li>
    );
  }
  return (
    <li>
      <details open={isOpen} className="group">
        <summary className={clsx(ROW, "cursor-pointer -outline-offset-2 hover:bg-sunken")}>
          <ChevronRight aria-hidden className="mt-0.5 size-4 shrink-0 text-muted group-open:rotate-90" />
          <Heading file={file} />
        </summary>
        <Diff text={file.diff} />
      </details>
    </li>
  );
}
