"use client";

import { type ReactNode, useState } from "react";
import type { ExceptionScope } from "@/db/schema/values";
import type { Review } from "@/lib/console/records/review";
import type { RerunCause } from "@/lib/console/reviews/rerun";
import type { Allowance, AllowanceKind } from "@/lib/policy/exception";
import { isBroader, MAX_TARGET_LENGTH, normalAllowance } from "@/lib/policy/exceptions/values";
import { contextOfRun } from "@/lib/policy/recorded/recorded";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { useDraftText } from "../ui/drafts";
import { Field, Textarea } from "../ui/field";
import { KeyHint } from "../ui/key-hint";
import { useShortcuts } from "../ui/keyboard";
import { RequestDialog } from "../ui/request-dialog";
import { TimeField } from "../ui/time-field";

interface Props {
  /** A review task, unless `from` says that it is a request for approval. */
  task: Pick<Review, "id" | "analysis_id">;
  from?: "review_id" | "approval_id";
  cause: Pick<RerunCause, "policy" | "home" | "scratch" | "scopes">;
  narrowest: Allowance;
}

const PATH_HINT = "A folder takes in all below it. ~ is the collector's HOME, and ./ the scratch folder.";
const LIMIT_HINT = "The job was stopped as it got this far, and may need more.";

const FIELDS: Record<AllowanceKind, { label: string; hint: string }> = {
  read: { label: "Allow reading", hint: PATH_HINT },
  write: { label: "Allow writing to", hint: PATH_HINT },
  program: { label: "Allow running", hint: "An absolute path, or a file name in any folder." },
  host: { label: "Allow the host", hint: "One exact name, on the policy's ports or as name:port." },
  address: { label: "Allow the address", hint: "An address or CIDR, with or without a port." },
  unix_socket: { label: "Allow the socket", hint: "Its path, or @name for an abstract one." },
  listener: { label: "Allow listening on", hint: "An address or CIDR, with or without a port." },
  fanout: { label: "Allow this many children", hint: LIMIT_HINT },
  depth: { label: "Allow this depth", hint: LIMIT_HINT },
};

function TargetMark({ target, cause, narrowest }: Omit<Props, "task"> & { target: string }): ReactNode {
  const folders = contextOfRun(cause);
  const allowance = normalAllowance({ kind: narrowest.kind, target }, folders);
  if ("refusal" in allowance) return <span className="text-critical">{allowance.refusal}</span>;
  if (!isBroader(allowance, narrowest, folders)) return null;
  return (
    <span className="text-medium">
      Broader than the job needed: <Code>{narrowest.target}</Code>. The admin will see that.
    </span>
  );
}

function ProposalDialog({
  task,
  from = "review_id",
  cause,
  narrowest,
  onClose,
}: Props & { onClose(): void }): ReactNode {
  const [target, setTarget] = useState(narrowest.target);
  const [scope, setScope] = useState<ExceptionScope>("analysis");
  const [expiry, setExpiry] = useState("");
  const [reason, setReason] = useDraftText(`exception reason ${task.id}`);
  const { policy } = cause;
  const expires_at = expiry || null;
  return (
    <RequestDialog
      title="Propose an exception"
      path="exceptions"
      body={{ [from]: task.id, kind: narrowest.kind, target, policy, scope, expires_at, reason }}
      submit="Propose"
      onDone={() => setReason("")}
      onClose={onClose}
    >
      <div>
        <Field
          {...FIELDS[narrowest.kind]}
          required
          dir="ltr"
          spellCheck={false}
          autoCapitalize="none"
          maxLength={MAX_TARGET_LENGTH}
          className="font-mono"
          value={target}
          onChange={(event) => setTarget(event.target.value)}
        />
        <p aria-live="polite" className="text-xs font-medium not-empty:mt-1.5">
          <TargetMark target={target} cause={cause} narrowest={narrowest} />
        </p>
      </div>
      <fieldset className="flex min-w-0 flex-col gap-1.5">
        <legend className="mb-1.5 font-medium">For</legend>
        {cause.scopes.map((each) => (
          <label key={each} className="flex items-baseline gap-2">
            <input
              type="radio"
              name="scope"
              className="shrink-0 translate-y-0.5 accent-accent"
              checked={each === scope}
              onChange={() => setScope(each)}
            />
            <span>
              {each === "analysis" ? "This analysis" : "The whole policy"},{" "}
              <Code limit={60}>{each === "analysis" ? task.analysis_id : (policy ?? "")}</Code>
            </span>
          </label>
        ))}
        {!cause.scopes.includes("policy") && (
          <p className="text-xs text-muted">
            The run was under a policy file. For its other runs, edit the file.
          </p>
        )}
      </fieldset>
      <TimeField
        label="Expires"
        hint="In your time zone. Left empty, it holds until it is revoked."
        value={expiry}
        onChange={setExpiry}
      />
      <label className="grid gap-1.5">
        <span className="font-medium">Reason</span>
        <Textarea
          required
          rows={2}
          maxLength={2000}
          placeholder="Why the job needs it, for the admin who decides"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
      </label>
    </RequestDialog>
  );
}

interface ButtonProps extends Props {
  /** An open dialog outlives the offer, or the rest of what is being typed would fall on the verdict keys. */
  offered: boolean;
  hasKey: boolean;
}

export function ProposeButton({ offered, hasKey, ...props }: ButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  useShortcuts({ e: hasKey ? () => setOpen(true) : undefined });
  return (
    <>
      {offered && (
        <Button aria-keyshortcuts={hasKey ? "e" : undefined} onClick={() => setOpen(true)}>
          Propose an exception {hasKey && <KeyHint>e</KeyHint>}
        </Button>
      )}
      {open && <ProposalDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
