"use client";

import { UserPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/button";
import { Field } from "../ui/field";
import { RequestDialog } from "../ui/request-dialog";
import { linkResult } from "./link-result";
import { RoleChoice, USER_ROLES } from "./role-choice";

export function InviteButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>
        <UserPlus aria-hidden /> Invite
      </Button>
      {open && (
        <RequestDialog
          title="Invite a user"
          path="users"
          submit="Create invitation"
          result={linkResult}
          onClose={() => setOpen(false)}
        >
          <Field label="Name" name="name" maxLength={100} autoComplete="off" required />
          <Field label="Email" name="email" type="email" autoComplete="off" required />
          <RoleChoice roles={USER_ROLES} initial="reviewer" />
        </RequestDialog>
      )}
    </>
  );
}
