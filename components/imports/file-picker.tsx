import { clsx } from "clsx";
import { Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatBytes } from "../format";
import { Code } from "../ui/code";

const NAMES_SHOWN = 5;

/** The input covers the whole box unseen, so the browser itself handles a click, a key and a drop. */
export function FilePicker({ files, onPick }: { files: File[]; onPick(files: File[]): void }): ReactNode {
  const [isOver, setIsOver] = useState(false);
  return (
    <div
      className={clsx(
        "relative flex flex-col items-center gap-1.5 rounded-lg border border-dashed px-4 py-7 text-center outline-accent has-focus-visible:outline-2",
        isOver ? "border-accent bg-accent/5" : "border-edge hover:bg-sunken",
      )}
    >
      <Upload aria-hidden className="size-5 text-muted" />
      {files.length === 0 && <p className="font-medium">Choose files, or drop them here</p>}
      {files.slice(0, NAMES_SHOWN).map((file, index) => (
        <p key={index}>
          <Code limit={60}>{file.name}</Code> <span className="text-muted">{formatBytes(file.size)}</span>
        </p>
      ))}
      {files.length > NAMES_SHOWN && <p>and {files.length - NAMES_SHOWN} more</p>}
      <p id="import-formats" className="text-xs text-muted">
        Tetragon, Falco, Assay, GocciaScript, Koda, a violations block, or an audit log or export. Plain or
        gzip.
      </p>
      <input
        type="file"
        multiple
        required
        title=""
        aria-label="Files"
        aria-describedby="import-formats"
        className="absolute inset-0 size-full cursor-pointer opacity-0"
        onChange={(event) => onPick([...(event.target.files ?? [])])}
        onDragEnter={() => setIsOver(true)}
        onDragLeave={() => setIsOver(false)}
        onDrop={() => setIsOver(false)}
      />
    </div>
  );
}
