"use client";

import { Ellipsis } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, useRef, useState } from "react";
import type { User } from "@/lib/users/user";
import { Button } from "../ui/button";
import { UserDialog, type UserTask } from "./user-dialog";

const TASKS: Record<User["status"], UserTask[]> = {
  active: ["Change role", "Reset password", "Disable"],
  invited: ["Change role", "Renew invitation", "Disable"],
  disabled: ["Change role", "Enable"],
};

export function UserMenu({ user, isSelf }: { user: User; isSelf: boolean }): ReactNode {
  const [task, setTask] = useState<UserTask>();
  const chosen = useRef<UserTask>(undefined);
  // The dialog opens once the focus is back on the button, so that closing it returns there.
  const openChosen = (): void => {
    setTask(chosen.current);
    chosen.current = undefined;
  };
  return (
    <>
      <DropdownMenu.Root modal={false}>
        <DropdownMenu.Trigger asChild>
          <Button variant="quiet" aria-label={`Manage ${user.email}`}>
            <Ellipsis aria-hidden />
          </Button>
        </DropdownMenu.Trigger>
        <DropdownMenu.Portal>
          <DropdownMenu.Content
            align="end"
            sideOffset={4}
            onCloseAutoFocus={openChosen}
            className="z-20 min-w-44 rounded-lg border bg-surface p-1 shadow-lg"
          >
            {TASKS[user.status].map((name) => (
              <DropdownMenu.Item
                key={name}
                onSelect={() => (chosen.current = name)}
                className="flex h-8 cursor-pointer items-center rounded px-2 outline-none data-highlighted:bg-sunken"
              >
                {name}
              </DropdownMenu.Item>
            ))}
          </DropdownMenu.Content>
        </DropdownMenu.Portal>
      </DropdownMenu.Root>
      {task && <UserDialog task={task} user={user} isSelf={isSelf} onClose={() => setTask(undefined)} />}
    </>
  );
}
