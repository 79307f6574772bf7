"use client";

import { Ellipsis } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "./button";
import { Menu, MenuItem } from "./menu";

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
      <Menu
        button={
          <Button variant="quiet" aria-label={label}>
            <Ellipsis aria-hidden />
          </Button>
        }
        onCloseAutoFocus={openChosen}
      >
        {tasks.map((name) => (
          <MenuItem key={name} onSelect={() => (chosen.current = name)}>
            {name}
          </MenuItem>
        ))}
      </Menu>
      {task && children(task, () => setTask(undefined))}
    </>
  );
}
