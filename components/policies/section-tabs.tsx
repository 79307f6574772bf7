import type { ReactNode } from "react";
import { ASSIGNMENTS_PATH, EXCEPTIONS_PATH, POLICIES_PATH, ROLLOUT_PATH } from "../paths";
import { TabLink } from "../ui/tab-link";

const TABS = [
  { href: POLICIES_PATH, label: "Policies" },
  { href: ASSIGNMENTS_PATH, label: "Assignments" },
  { href: EXCEPTIONS_PATH, label: "Exceptions" },
  { href: ROLLOUT_PATH, label: "Dry runs" },
];

export function PolicySectionTabs({ current }: { current: string }): ReactNode {
  return (
    <nav aria-label="Policy pages" className="flex gap-4 overflow-x-auto">
      {TABS.map(({ href, label }) => (
        <TabLink key={href} href={href} current={href === current}>
          {label}
        </TabLink>
      ))}
    </nav>
  );
}
