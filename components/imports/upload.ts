import type { ImportProgress, ImportResult } from "@/lib/events/imported";
import { type Query, withQuery } from "../paths";
import { explainRefusal } from "../ui/plain-words";

export type UploadState =
  | { step: "waiting" }
  | { step: "reading"; fraction: number }
  | ({ step: "storing" } & ImportProgress)
  | { step: "done"; result: ImportResult }
  | { step: "failed"; message: string };

interface Line {
  progress?: ImportProgress;
  result?: ImportResult;
  problem?: { detail: string };
  /** A refusal is one problem document. */
  detail?: string;
}

const LOST = "The connection broke. Import the file again: nothing is stored twice.";

function lastLineOf(text: string): Line {
  try {
    return JSON.parse(text.trimEnd().split("\n").at(-1) ?? "");
  } catch {
    return {};
  }
}

/** Sends one file, and gives its last state. `fetch` cannot tell how much of a body has gone. */
export function upload(
  file: File,
  query: Query,
  signal: AbortSignal,
  onState: (state: UploadState) => void,
): Promise<UploadState> {
  const request = new XMLHttpRequest();
  request.open("POST", withQuery("/api/senate/sandbox-audit/imports", { ...query, name: file.name }));
  request.setRequestHeader("content-type", "application/octet-stream");
  request.setRequestHeader("accept", "application/jsonl");
  request.upload.onprogress = ({ loaded, total }) =>
    onState({ step: "reading", fraction: loaded / (total || 1) });
  request.onprogress = () => {
    const { progress } = lastLineOf(request.responseText);
    if (progress) onState({ step: "storing", ...progress });
  };
  signal.addEventListener("abort", () => request.abort());
  return new Promise((resolve) => {
    request.onloadend = () => {
      const { result, problem, detail } = lastLineOf(request.responseText);
      const failure =
        request.status >= 400 && request.status !== 413
          ? explainRefusal(request.status, detail)
          : (problem?.detail ?? detail ?? LOST);
      const message = signal.aborted ? "Cancelled." : failure;
      resolve(result ? { step: "done", result } : { step: "failed", message });
    };
    onState({ step: "reading", fraction: 0 });
    request.send(file);
  });
}
