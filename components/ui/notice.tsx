import { clsx } from "clsx";
import { CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TEXT_TONES, type Tone } from "./tone";

interface Props {
  tone: Tone;
  title: ReactNode;
  /** `alert` or `status` when it answers something the user just did, so that screen readers say it. */
  role?: "alert" | "status";
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone, title, role, action, children }: Props): ReactNode {
  const Icon = tone === "good" ? CircleCheck : tone === "info" || tone === "low" ? Info : TriangleAlert;
  return (
    <div
      role={role}
      className={clsx(
        "flex flex-wrap items-center gap-3 rounded-lg border border-current/25 bg-current/5 p-3",
        TEXT_TONES[tone],
      )}
    >
      <div className="flex min-w-0 grow basis-56 gap-2.5">
        <Icon aria-hidden className="mt-0.5 size-4 shrink-0" />
        <div className="min-w-0 grow wrap-anywhere">
          <p className="font-medium">{title}</p>
          {children && <div className="mt-1 text-ink">{children}</div>}
        </div>
      </div>
      {action && <div className="text-ink">{action}</div>}
    </div>
  );
}
