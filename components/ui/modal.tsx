"use client";

import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button } from "./button";

interface Props {
  title: string;
  onClose(): void;
  children: ReactNode;
}

/** A small dialog in the middle of the page, open for as long as it is rendered. */
export function Modal({ title, onClose, children }: Props): ReactNode {
  const [opener] = useState(() => globalThis.document?.activeElement);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-30 bg-scrim" />
        <Dialog.Content
          aria-describedby={undefined}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          className="fixed inset-x-3 top-[12dvh] z-30 mx-auto flex max-h-[80dvh] max-w-md flex-col gap-4 overflow-y-auto rounded-lg border bg-surface p-5 shadow-xl outline-none"
        >
          <Dialog.Title className="pr-10 text-base font-semibold">{title}</Dialog.Title>
          {children}
          {/* Last, so that the first field gets the focus. */}
          <Dialog.Close asChild>
            <Button variant="quiet" aria-label="Close" className="absolute top-4 right-3">
              <X aria-hidden />
            </Button>
          </Dialog.Close>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
