import { FileQuestion } from "lucide-react";
import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import type { RunAccess } from "@/lib/console/runs/access";
import { withTilde } from "@/lib/events/describe";
import type { AccessEntry } from "@/lib/policy/access";
import { visible } from "@/lib/text/visible";
import { Code } from "../ui/code";
import { EmptyState } from "../ui/empty-state";
import { Panel } from "../ui/panel";

const MAX_SHOWN_AT_ONCE = 6;
const HEADINGS: Record<AccessEntry["access"], string> = {
  write: "Could read and write",
  read: "Could read",
  none: "Could not read, even within the above",
};

function Names({ names }: { names: string[] }): ReactNode {
  const list = (
    <ul className="flex min-w-0 flex-wrap gap-x-4 gap-y-0.5">
      {names.map((name, index) => (
        <li key={index} className="min-w-0 break-all">
          <Code limit={90}>{name}</Code>
        </li>
      ))}
    </ul>
  );
  if (names.length <= MAX_SHOWN_AT_ONCE) return list;
  return (
    <details className="min-w-0">
      <summary className="cursor-pointer">
        <Code limit={48}>{names[0] ?? ""}</Code>{" "}
        <span className="text-muted">and {names.length - 1} more</span>
      </summary>
      {list}
    </details>
  );
}

function Group({ title, rows }: { title: string; rows: [why: string, names: string[]][] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2 className="mb-2 font-semibold">{title}</h2>
      <dl className="grid grid-cols-1 gap-x-6 gap-y-1.5 md:grid-cols-[minmax(0,2fr)_minmax(0,5fr)]">
        {rows.map(([why, names]) => (
          <div key={why} className="contents">
            <dt className="text-muted first-letter:uppercase">{visible(why)}</dt>
            <dd className="min-w-0 max-md:-mt-1 max-md:mb-2">
              <Names names={names} />
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

/** What a run could see, and why. */
export function AccessView({ run, access }: { run: Run; access: RunAccess | undefined }): ReactNode {
  if (!access) {
    return (
      <EmptyState icon={FileQuestion} title="What this run could see was not recorded">
        <p>Collectors record it from version 0.2. The Policy tab has the rules that the run was under.</p>
      </EmptyState>
    );
  }
  const { entries, withheldVariables } = access;
  const isConfined = run.mode === "enforce" && !["off", "sampled", "sensors"].includes(run.isolation ?? "");
  return (
    <Panel className="flex flex-col gap-5 p-4">
      <p>
        {isConfined
          ? "The job could open what is listed here, and nothing else."
          : "Nothing confined this job, so it could open whatever its user could. It was judged against this list."}
      </p>
      {Object.entries(HEADINGS).map(([kind, title]) => (
        <Group
          key={kind}
          title={title}
          rows={entries
            .filter((entry) => entry.access === kind)
            .map(({ why, paths }) => [why, paths.map((path) => withTilde(path, run.home))])}
        />
      ))}
      <Group
        title="Variables that it did not get"
        rows={
          withheldVariables.length > 0
            ? [["not known to be harmless, and not in environment.pass", withheldVariables]]
            : []
        }
      />
    </Panel>
  );
}
