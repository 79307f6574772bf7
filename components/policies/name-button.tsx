"use client";

import { useRouter } from "next/navigation";
import { type FormEvent, type ReactNode, useState } from "react";
import { isPolicyName, POLICY_NAME_RULE } from "@/lib/policy/names";
import { newPolicyPath } from "../paths";
import { Button } from "../ui/button";
import { Field } from "../ui/field";
import { Modal } from "../ui/modal";
import { Notice } from "../ui/notice";
import { send } from "../ui/use-post";

interface Props {
  label: string;
  primary?: boolean;
  initial?: string;
  /** Opens at once, to say what is wrong with `initial`. */
  refused?: "invalid" | "taken";
  /** Called just before the editor opens. */
  onNamed?(): void;
}

/** Asks for a new policy's name and opens its editor. Nothing is stored until the first save. */
export function NameButton({ label, primary, initial = "", refused, onNamed }: Props): ReactNode {
  const router = useRouter();
  const [open, setOpen] = useState(refused !== undefined);
  const [name, setName] = useState(initial);
  const [fault, setFault] = useState(refused);

  const proceed = (): void => {
    onNamed?.();
    setOpen(false);
    router.push(newPolicyPath(name));
  };
  const submit = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if (!isPolicyName(name)) return setFault("invalid");
    if ("reply" in (await send("GET", `policies/${name}`))) return setFault("taken");
    proceed();
  };

  return (
    <>
      <Button variant={primary ? "primary" : "secondary"} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {open && (
        <Modal title="Name the policy" onClose={() => setOpen(false)}>
          <form onSubmit={submit} className="flex flex-col gap-4">
            <Field
              label="Name"
              hint="Jobs ask for it with --policy NAME. It cannot change once it is saved."
              required
              autoComplete="off"
              autoCapitalize="none"
              spellCheck={false}
              value={name}
              onChange={({ target }) => {
                setName(target.value.trim());
                setFault(undefined);
              }}
            />
            {fault === "invalid" && <Notice role="alert" tone="critical" title={POLICY_NAME_RULE} />}
            {fault === "taken" && (
              <Notice
                role="alert"
                tone="medium"
                title="A policy has this name already."
                action={<Button onClick={proceed}>Edit that one</Button>}
              />
            )}
            <div className="flex justify-end gap-2">
              <Button onClick={() => setOpen(false)}>Cancel</Button>
              <Button type="submit" variant="primary">
                Continue
              </Button>
            </div>
          </form>
        </Modal>
      )}
    </>
  );
}
