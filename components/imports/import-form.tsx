"use client";

import { type FormEvent, type ReactNode, useRef, useState } from "react";
import { IMPORT_FORMATS, MAX_UPLOAD_BYTES } from "@/lib/events/imported";
import { Button } from "../ui/button";
import { Field, Select } from "../ui/field";
import { Panel } from "../ui/panel";
import { useLeaveWarning } from "../ui/use-leave-warning";
import { FilePicker } from "./file-picker";
import { upload, type UploadState } from "./upload";
import { UploadCard } from "./upload-card";

const TOO_LARGE = "The file is over 1 GB. Gzip it, or use sandbox-audit import.";

function Choice({ name, label, children }: { name: string; label: string; children: ReactNode }): ReactNode {
  return (
    <label className="flex items-baseline gap-2">
      <input type="checkbox" name={name} value="true" className="shrink-0 translate-y-0.5 accent-accent" />
      <span>
        <span className="font-medium">{label}</span> <span className="text-muted">{children}</span>
      </span>
    </label>
  );
}

export function ImportForm({ policies }: { policies: string[] }): ReactNode {
  const [files, setFiles] = useState<File[]>([]);
  const [uploads, setUploads] = useState<{ name: string; state: UploadState }[]>([]);
  const [analysisId, setAnalysisId] = useState("");
  const canceller = useRef<AbortController>(null);
  const isAt = (...steps: UploadState["step"][]): boolean =>
    uploads.some(({ state }) => steps.includes(state.step));
  const busy = isAt("waiting", "reading", "storing");
  // Once a file is read, the console stores it whether or not the page stays open.
  const canCancel = isAt("waiting", "reading");
  useLeaveWarning(canCancel, "A file is still being sent. Leave anyway?");

  async function submit(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const query = Object.fromEntries(
      [...new FormData(event.currentTarget)].map(([key, value]) => [key, String(value).trim()]),
    );
    const { signal } = (canceller.current = new AbortController());
    setAnalysisId(query.analysis_id ?? "");
    setUploads(files.map(({ name }) => ({ name, state: { step: "waiting" } })));
    for (const [index, file] of files.entries()) {
      const show = (state: UploadState): void =>
        setUploads((all) => all.with(index, { name: file.name, state }));
      if (signal.aborted) show({ step: "failed", message: "Cancelled." });
      else if (file.size > MAX_UPLOAD_BYTES) show({ step: "failed", message: TOO_LARGE });
      else show(await upload(file, query, signal, show));
    }
  }

  return (
    <>
      <Panel className="p-4">
        <form onSubmit={submit} className="flex flex-col gap-4">
          <fieldset disabled={busy} className="flex min-w-0 flex-col gap-4 disabled:opacity-60">
            <FilePicker files={files} onPick={setFiles} />
            <div className="grid items-start gap-4 sm:grid-cols-[2fr_1fr_1fr]">
              <Field
                label="Analysis id"
                name="analysis_id"
                required
                maxLength={200}
                hint="New or existing."
              />
              <label className="grid gap-1.5">
                <span className="font-medium">Format</span>
                <Select name="format">
                  <option value="">Detect</option>
                  {IMPORT_FORMATS.map((format) => (
                    <option key={format}>{format}</option>
                  ))}
                </Select>
              </label>
              <label className="grid gap-1.5">
                <span className="font-medium">Policy</span>
                <Select name="policy" defaultValue="default">
                  {policies.map((name) => (
                    <option key={name}>{name}</option>
                  ))}
                </Select>
              </label>
            </div>
            <details>
              <summary className="text-muted">About the source</summary>
              <div className="mt-3 grid items-start gap-4 sm:grid-cols-3">
                <Field label="Scratch folder" name="scratch" hint="Where the job was meant to write." />
                <Field label="Home folder" name="home" hint="Beside /root and /home/NAME." />
                <Field label="Host" name="host" hint="If the file names none." />
              </div>
              <div className="mt-3">
                <Choice name="observed_only" label="It enforced nothing.">
                  Mark no event as blocked, as for Tetragon in monitor mode.
                </Choice>
              </div>
            </details>
            <Choice name="dry_run" label="Dry run.">
              Store the events, but quarantine nothing and open no review task.
            </Choice>
          </fieldset>
          <div className="flex gap-2">
            <Button type="submit" variant="primary" disabled={busy}>
              Import
            </Button>
            {canCancel && <Button onClick={() => canceller.current?.abort()}>Cancel</Button>}
          </div>
        </form>
      </Panel>
      {uploads.map((each, index) => (
        <UploadCard key={index} {...each} analysisId={analysisId} isFirst={index === 0} />
      ))}
    </>
  );
}
