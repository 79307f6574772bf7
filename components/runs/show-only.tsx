import type { ReactNode } from "react";
import { formatCount } from "../format";

interface Props<Value> {
  /** One with no count does not apply to this run, and is left out. With `isLeast` there may be more. */
  choices: { value: Value; label: string; count: number | undefined; isLeast?: boolean }[];
  value: Value;
  onChange(value: Value): void;
}

export function ShowOnly<Value>({ choices, value, onChange }: Props<Value>): ReactNode {
  return (
    <div role="group" aria-label="Show" className="flex flex-wrap rounded-md bg-sunken p-0.5">
      {choices.map(
        (choice) =>
          choice.count !== undefined && (
            <button
              key={choice.label}
              type="button"
              aria-pressed={choice.value === value}
              onClick={() => onChange(choice.value)}
              className="h-7 rounded px-2.5 font-medium text-muted hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:shadow-xs"
            >
              {choice.label}{" "}
              <span className="text-xs font-normal tabular-nums">
                {formatCount(choice.count)}
                {choice.isLeast && "+"}
              </span>
            </button>
          ),
      )}
    </div>
  );
}
