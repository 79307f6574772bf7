import { clsx } from "clsx";
import { type ComponentProps, type ReactNode, useId } from "react";

const CONTROL =
  "rounded-md border border-edge bg-surface px-2.5 placeholder:text-muted focus-visible:-outline-offset-1";

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return <input className={clsx(CONTROL, "h-8 min-w-0", className)} {...props} />;
}

export function Select({ className, ...props }: ComponentProps<"select">): ReactNode {
  return <select className={clsx(CONTROL, "h-8 min-w-0", className)} {...props} />;
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  return <textarea className={clsx(CONTROL, "block w-full py-1.5", className)} {...props} />;
}

export function Field({
  label,
  hint,
  ...props
}: { label: string; hint?: string } & ComponentProps<"input">): ReactNode {
  const id = useId();
  return (
    <div className="grid gap-1.5">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      <Input id={id} aria-describedby={hint ? `${id}-hint` : undefined} {...props} />
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}
