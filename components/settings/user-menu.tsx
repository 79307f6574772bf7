"use client";

import type { ReactNode } from "react";
import type { User } from "@/lib/console/access/users/user";
import { TaskMenu } from "../ui/task-menu";
import { UserDialog, type UserTask } from "./user-dialog";

const TASKS: Record<User["status"], UserTask[]> = {
  active: ["Change role", "Reset password", "Disable"],
  invited: ["Change role", "Renew invitation", "Disable"],
  disabled: ["Change role", "Enable"],
};

export function UserMenu({ user, isSelf }: { user: User; isSelf: boolean }): ReactNode {
  return (
    <TaskMenu label={`Manage ${user.email}`} tasks={TASKS[user.status]}>
      {(task, onClose) => <UserDialog task={task} user={user} isSelf={isSelf} onClose={onClose} />}
    </TaskMenu>
  );
}
