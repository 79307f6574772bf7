import { clsx } from "clsx";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";

const VARIANTS = {
  primary: "border-accent bg-accent text-on-accent hover:opacity-90",
  secondary: "border-edge bg-surface hover:bg-sunken",
  danger: "border-critical/50 bg-surface text-critical hover:bg-critical/10",
  quiet: "border-transparent text-muted hover:bg-sunken hover:text-ink",
};

interface Look {
  variant?: keyof typeof VARIANTS;
  className?: string;
}

function classesOf({ variant = "secondary", className }: Look): string {
  return clsx(
    "inline-flex h-8 shrink-0 items-center justify-center gap-1.5 rounded-md border px-3 font-medium whitespace-nowrap disabled:opacity-50 aria-busy:opacity-50 [&_svg]:size-4",
    VARIANTS[variant],
    className,
  );
}

export function Button({ variant, className, ...props }: Look & ComponentProps<"button">): ReactNode {
  return <button type="button" className={classesOf({ variant, className })} {...props} />;
}

export function ButtonLink({ variant, className, ...props }: Look & ComponentProps<typeof Link>): ReactNode {
  return <Link className={classesOf({ variant, className })} {...props} />;
}

/** For an address that is not one of the console's pages. */
export function ButtonAnchor({ variant, className, ...props }: Look & ComponentProps<"a">): ReactNode {
  return <a className={classesOf({ variant, className })} {...props} />;
}
