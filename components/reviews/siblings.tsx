import Link from "next/link";
import type { ReactNode } from "react";
import type { Sibling } from "@/lib/console/reviews/neighbours";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { formatCommand } from "../format";
import { reviewPath } from "../paths";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { KeyHint } from "../ui/key-hint";
import { useShortcuts } from "../ui/keyboard";
import { Person } from "../ui/person";

/** A task as it was when it was ticked. */
export type Included = Pick<Sibling, "id" | "revision">;

interface Props {
  siblings: Sibling[];
  included: Included[];
  onChange(included: Included[]): void;
}

const WARNINGS = { none: undefined, unknown: "Incomplete record", possible: "Had a way out" };
const CHECKBOX = "mt-0.5 size-4 shrink-0 accent-accent";

/** The other open tasks with this cause, any of which can share the verdict. */
export function Siblings({ siblings, included, onChange }: Props): ReactNode {
  const isIncluded = (sibling: Sibling): boolean =>
    included.some(({ id, revision }) => id === sibling.id && revision === sibling.revision);
  const all = siblings.every(isIncluded);
  const include = (chosen: Sibling[]): void => onChange(chosen.map(({ id, revision }) => ({ id, revision })));
  const toggleAll = (): void => include(all ? [] : siblings);
  useShortcuts({ a: toggleAll });
  return (
    <fieldset aria-label="Tasks with the same cause" className="min-w-0 rounded-md border">
      <label className="flex gap-2 border-b px-2.5 py-2">
        <input
          type="checkbox"
          aria-keyshortcuts="a"
          className={CHECKBOX}
          checked={all}
          onChange={toggleAll}
        />
        Also decide {counted(siblings.length, "task")} like it <KeyHint>a</KeyHint>
      </label>
      <ul className="max-h-36 overflow-y-auto py-1">
        {siblings.map((sibling) => (
          <li key={sibling.id} className="flex gap-2 px-2.5 py-1 text-xs leading-5">
            <input
              type="checkbox"
              aria-label={`Include ${visible(sibling.analysis_id)}`}
              className={CHECKBOX}
              checked={isIncluded(sibling)}
              onChange={({ target }) =>
                include(siblings.filter((other) => (other === sibling ? target.checked : isIncluded(other))))
              }
            />
            <div className="min-w-0 text-muted">
              <div className="flex flex-wrap gap-x-2">
                <Link href={reviewPath(sibling.id)} prefetch={false} className="link">
                  <Code limit={36}>{sibling.analysis_id}</Code>
                </Link>
                {WARNINGS[sibling.exposure] && <Badge tone="medium">{WARNINGS[sibling.exposure]}</Badge>}
                {sibling.assignee && <Person name={sibling.assignee.name} />}
              </div>
              <p className="truncate *:whitespace-nowrap!">
                <Code limit={200}>{formatCommand(sibling.command)}</Code>
              </p>
            </div>
          </li>
        ))}
      </ul>
    </fieldset>
  );
}
