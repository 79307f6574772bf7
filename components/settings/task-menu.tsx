"use client";

import { Ellipsis } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "../ui/button";

interface Props<Task> {
  label: string;
  tasks: Task[];
  /** The dialog of the task that was chosen. */
  children(task: Task, onClose: () => void): ReactNode;
}

export function TaskMenu<Task extends string>({ label, tasks, children }: Props<Task>): ReactNode {
  const [task, setTask] = useState<Task>();
  const chosen = useRef<Task>(undefined);
  // The dialog opens once the focus is back on the button, so that closing it returns there.
  const openChosen = (): void => {
    setTask(chosen.current);
    chosen.current = undefined;
  };
  return (
    <>
      <DropdownMenu.Root modal={false}>
        <DropdownMenu.Trigger asChild>
          <Button variant="quiet" aria-label={label}>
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
            {tasks.map((name) => (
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
      {task && children(task, () => setTask(undefined))}
    </>
  );
}
