"use client";

import { clsx } from "clsx";
import { DropdownMenu } from "radix-ui";
import type { ComponentProps, ReactElement, ReactNode } from "react";

export const MENU_ROW =
  "flex h-8 cursor-pointer items-center gap-2 rounded px-2 outline-none data-highlighted:bg-sunken";

type Props = ComponentProps<typeof DropdownMenu.Content> & { button: ReactElement; disabled?: boolean };

export function Menu({ button, disabled, className, ...props }: Props): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild disabled={disabled}>
        {button}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className={clsx(
            "z-20 max-h-(--radix-dropdown-menu-content-available-height) min-w-44 overflow-y-auto rounded-lg border bg-surface p-1 shadow-lg",
            className,
          )}
          {...props}
        />
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function MenuItem({ className, ...props }: ComponentProps<typeof DropdownMenu.Item>): ReactNode {
  return <DropdownMenu.Item className={clsx(MENU_ROW, className)} {...props} />;
}
