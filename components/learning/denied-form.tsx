"use client";

import type { ReactNode } from "react";
import type { Denial } from "@/lib/policy/suggest/denials";
import { doingOf } from "@/lib/policy/suggest/omissions";
import { counted } from "@/lib/text/counted";
import { Code } from "../ui/code";
import { Panel } from "../ui/panel";

/** The choices go in the page's address, so the policy below always matches the ticks. */
export function DeniedForm({ denied, mayChoose }: { denied: Denial[]; mayChoose: boolean }): ReactNode {
  return (
    <form
      onChange={({ currentTarget }) => currentTarget.requestSubmit()}
      className="flex flex-col items-start gap-2"
    >
      <p className="text-muted">
        A policy refused these, so the suggestion does too{mayChoose && ", unless you tick them"}.
      </p>
      <Panel className="w-full">
        <ul aria-label="Denied" className="divide-y">
          {denied.map((denial) => (
            <li key={denial.choice}>
              <label className="flex items-baseline gap-2.5 px-3 py-2">
                {mayChoose && (
                  <input
                    type="checkbox"
                    name="grant"
                    value={denial.choice}
                    defaultChecked={denial.granted}
                    className="size-4 shrink-0 self-center accent-accent"
                  />
                )}
                <span className="min-w-0 grow wrap-anywhere">
                  {doingOf(denial)} <Code limit={120}>{denial.target}</Code>
                </span>
                <span className="text-xs whitespace-nowrap text-muted">
                  {denial.granted ? "granted" : counted(denial.count, "time")}
                </span>
              </label>
            </li>
          ))}
        </ul>
      </Panel>
    </form>
  );
}
