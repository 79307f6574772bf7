"use client";

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { NewToken } from "@/lib/console/access/tokens/create";
import type { Token } from "@/lib/console/access/tokens/token";
import { visible } from "@/lib/text/visible";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { Field } from "../ui/field";
import { RequestDialog } from "../ui/request-dialog";
import { Secret } from "../ui/secret";
import { RoleChoice, USER_ROLES } from "./role-choice";

function tokenResult({ role, token }: NewToken): ReactNode {
  return (
    <>
      {role === "collector" ? (
        <p>
          On the machine that runs the jobs, set <Code>SANDBOX_AUDIT_TOKEN</Code> to this, and{" "}
          <Code>SANDBOX_AUDIT_URL</Code> to <Code>{location.origin}</Code>.
        </p>
      ) : (
        <p>
          Send it in the header <Code>Authorization: Bearer TOKEN</Code>.
        </p>
      )}
      <Secret label="Token" value={token} />
    </>
  );
}

export function NewTokenButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>
        <Plus aria-hidden /> New token
      </Button>
      {open && (
        <RequestDialog
          title="New token"
          path="tokens"
          submit="Create token"
          result={tokenResult}
          onClose={() => setOpen(false)}
        >
          <Field
            label="Name"
            name="name"
            hint="What will use it, such as a host or a pipeline."
            maxLength={100}
            autoComplete="off"
            required
          />
          <RoleChoice roles={["collector", ...USER_ROLES]} initial="collector" />
        </RequestDialog>
      )}
    </>
  );
}

export function RevokeButton({ token }: { token: Token }): ReactNode {
  const [open, setOpen] = useState(false);
  const name = visible(token.name);
  return (
    <>
      <Button variant="quiet" aria-label={`Revoke ${name}`} onClick={() => setOpen(true)}>
        Revoke
      </Button>
      {open && (
        <RequestDialog
          title="Revoke this token"
          method="DELETE"
          path={`tokens/${token.id}`}
          submit="Revoke token"
          danger
          onClose={() => setOpen(false)}
        >
          <p>
            <bdi className="font-medium">{name}</bdi> stops working at once, and for good.
            {token.role === "collector" &&
              " Its collectors keep their events, and deliver them once they have another token."}
          </p>
        </RequestDialog>
      )}
    </>
  );
}
