"use client";

import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { Button } from "./button";

interface Props {
  title: ReactNode;
  onClose(): void;
  onKeyDown?(event: KeyboardEvent): void;
  /** Where the focus goes on closing, when that is not where it came from. */
  returnFocus?(): HTMLElement | null;
  children: ReactNode;
}

/** A panel over the right of the page, open for as long as it is rendered. */
export function Sheet({ title, onClose, onKeyDown, returnFocus, children }: Props): ReactNode {
  // Radix gives focus back only to its own trigger, and a sheet is opened from any row.
  const [opener] = useState(() => globalThis.document?.activeElement);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-30 bg-scrim" />
        <Dialog.Content
          aria-describedby={undefined}
          onKeyDown={onKeyDown}
          onCloseAutoFocus={() => {
            const target = returnFocus?.() ?? opener;
            if (target instanceof HTMLElement) target.focus();
          }}
          className="fixed inset-y-0 right-0 z-30 flex w-full max-w-xl flex-col gap-5 overflow-y-auto border-l bg-surface p-4 shadow-xl outline-none sm:p-6"
        >
          <div className="flex items-start justify-between gap-3">
            <Dialog.Title className="min-w-0 pt-1 text-base">{title}</Dialog.Title>
            <Dialog.Close asChild>
              <Button variant="quiet" aria-label="Close">
                <X aria-hidden />
              </Button>
            </Dialog.Close>
          </div>
          {children}
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
