import type { ReactNode } from "react";
import type { User } from "@/lib/console/access/users/user";
import { visible } from "@/lib/text/visible";
import { RequestDialog } from "../ui/request-dialog";
import { linkResult } from "./link-result";
import { RoleChoice, USER_ROLES } from "./role-choice";

export type UserTask = "Change role" | "Reset password" | "Renew invitation" | "Disable" | "Enable";

interface Props {
  task: UserTask;
  user: User;
  isSelf: boolean;
  onClose(): void;
}

export function UserDialog({ task, user, isSelf, onClose }: Props): ReactNode {
  const path = `users/${encodeURIComponent(user.id)}`;
  const name = <bdi className="font-medium">{visible(user.name)}</bdi>;
  switch (task) {
    case "Change role":
      return (
        <RequestDialog title={task} method="PATCH" path={path} submit="Save role" onClose={onClose}>
          <p>
            The role of {name} changes at once.
            {isSelf && " That is you: with another role you lose this page."}
          </p>
          <RoleChoice roles={USER_ROLES} initial={user.role} />
        </RequestDialog>
      );
    case "Reset password":
    case "Renew invitation":
      return (
        <RequestDialog
          title={task}
          path={`${path}/password-link`}
          submit="Create link"
          danger={user.status === "active"}
          result={linkResult}
          onClose={onClose}
        >
          <p>
            You get a one-time link for {name}, and any earlier link stops working.
            {user.status === "active" &&
              " Their password stops working at once, and they are signed out everywhere."}
          </p>
          {isSelf && (
            <p>
              That is you, so open the link before you close this. If you lose it, run{" "}
              <code className="whitespace-nowrap">sandbox-audit reset-password</code> on the console&apos;s
              machine.
            </p>
          )}
        </RequestDialog>
      );
    case "Disable":
      return (
        <RequestDialog
          title="Disable this user"
          method="PATCH"
          path={path}
          body={{ disabled: true }}
          submit={task}
          danger
          onClose={onClose}
        >
          <p>
            {name} is signed out at once, and cannot sign in until an admin enables the account. Their
            verdicts stay, and tokens that they created keep working.{isSelf && " This is your own account."}
          </p>
        </RequestDialog>
      );
    case "Enable":
      return (
        <RequestDialog
          title="Enable this user"
          method="PATCH"
          path={path}
          body={{ disabled: false }}
          submit={task}
          onClose={onClose}
        >
          <p>
            {name} gets the {user.role} role back.
          </p>
        </RequestDialog>
      );
  }
}
