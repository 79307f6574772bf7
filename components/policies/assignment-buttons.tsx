"use client";

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { StoredAssignment } from "@/lib/console/policies/assignments/assignment";
import { describeAssignment } from "@/lib/policy/assignment";
import { visible } from "@/lib/text/visible";
import { ReplayAnswer, useReplayOf } from "./draft-replay";
import { Button } from "../ui/button";
import { Field, Select } from "../ui/field";
import { RequestDialog } from "../ui/request-dialog";

function Preview({ change }: { change: object }): ReactNode {
  return <ReplayAnswer answer={useReplayOf("assignments/preview", JSON.stringify(change))} />;
}

function AssignDialog({ policies, onClose }: { policies: string[]; onClose(): void }): ReactNode {
  const [draft, setDraft] = useState({ label: "", host: "", policy: policies[0] });
  const [previewed, setPreviewed] = useState<object>();
  const bind = (name: keyof typeof draft): object => ({
    value: draft[name],
    onChange: ({ target }: { target: { value: string } }) => setDraft({ ...draft, [name]: target.value }),
  });
  return (
    <RequestDialog title="Assign a policy" path="assignments" body={draft} submit="Assign" onClose={onClose}>
      <Field label="Label" hint="Such as team=data. Blank means any." autoComplete="off" {...bind("label")} />
      <Field label="Host" hint="Such as ci-*. Blank means any." autoComplete="off" {...bind("host")} />
      <label className="grid gap-1.5 font-medium">
        Policy
        <Select className="font-normal" {...bind("policy")}>
          {policies.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </label>
      {previewed === draft ? (
        <Preview change={draft} />
      ) : (
        <Button className="self-start" onClick={() => setPreviewed(draft)}>
          Preview on stored runs
        </Button>
      )}
    </RequestDialog>
  );
}

export function AssignButton({ policies }: { policies: string[] }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="primary" onClick={() => setOpen(true)}>
        <Plus aria-hidden /> Assign a policy
      </Button>
      {open && <AssignDialog policies={policies} onClose={() => setOpen(false)} />}
    </>
  );
}

export function RemoveButton({ assignment }: { assignment: StoredAssignment }): ReactNode {
  const [open, setOpen] = useState(false);
  const { id, label, host, policy } = assignment;
  const jobs = visible(describeAssignment(assignment));
  return (
    <>
      <Button variant="quiet" aria-label={`Remove the assignment for ${jobs}`} onClick={() => setOpen(true)}>
        Remove
      </Button>
      {open && (
        <RequestDialog
          title="Remove this assignment"
          method="DELETE"
          path={`assignments/${id}`}
          submit="Remove assignment"
          danger
          onClose={() => setOpen(false)}
        >
          <p className="text-left">
            Jobs with {jobs} will no longer get {policy} from it.
          </p>
          <div className="text-left">
            <Preview change={{ label, host, policy: null }} />
          </div>
        </RequestDialog>
      )}
    </>
  );
}
