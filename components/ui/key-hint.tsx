import type { ReactNode } from "react";

/** Hidden from a control's name, which has `aria-keyshortcuts` instead. */
export function KeyHint({ children }: { children: string }): ReactNode {
  return (
    <span aria-hidden className="ml-auto pl-1 max-sm:hidden">
      <Key>{children}</Key>
    </span>
  );
}

export function Key({ children }: { children: string }): ReactNode {
  return (
    <kbd className="inline-block min-w-5 rounded border border-edge bg-surface px-1 text-center font-sans text-xs leading-4.5 font-normal text-muted">
      {children}
    </kbd>
  );
}
