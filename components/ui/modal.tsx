"use client";

import { clsx } from "clsx";
import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button } from "./button";

interface Props {
  title: string;
  /** For two columns of text. */
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** A dialog in the middle of the page, open for as long as it is rendered. */
export function Modal({ title, wide, onClose, children }: Props): ReactNode {
  const [opener] = useState(() => globalThis.document?.activeElement);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-30 bg-scrim" />
        <Dialog.Content
          aria-describedby={undefined}
          // A stray click must not discard what was typed, or a secret that is shown only once.
          onInteractOutside={(event) => event.preventDefault()}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          className={clsx(
            "fixed inset-x-3 z-30 mx-auto flex flex-col gap-4 overflow-y-auto rounded-lg border bg-surface p-5 shadow-xl outline-none",
            wide ? "top-[4dvh] max-h-[92dvh] max-w-5xl" : "top-[12dvh] max-h-[80dvh] max-w-md",
          )}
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
