"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import {
  ANALYSES_PATH,
  API_PATH,
  APPROVALS_PATH,
  EVENTS_PATH,
  ASSIGNMENTS_PATH,
  EXCEPTIONS_PATH,
  OVERVIEW_PATH,
  POLICIES_PATH,
  REVIEWS_PATH,
  ROLLOUT_PATH,
  RUNS_PATH,
  SETTINGS_PATH,
} from "../paths";
import { TabLink } from "../ui/tab-link";

interface Section {
  href: string;
  label: string;
  /** Other paths that belong to it. */
  also?: string[];
}

const SECTIONS: Section[] = [
  { href: OVERVIEW_PATH, label: "Overview" },
  { href: EVENTS_PATH, label: "Events" },
  { href: REVIEWS_PATH, label: "Reviews", also: [APPROVALS_PATH] },
  { href: RUNS_PATH, label: "Runs" },
  { href: ANALYSES_PATH, label: "Analyses" },
  { href: POLICIES_PATH, label: "Policies", also: [ASSIGNMENTS_PATH, EXCEPTIONS_PATH, ROLLOUT_PATH] },
  { href: API_PATH, label: "API" },
];
const ADMIN_SECTIONS: Section[] = [...SECTIONS, { href: SETTINGS_PATH, label: "Settings" }];

export function Navigation({ isAdmin }: { isAdmin: boolean }): ReactNode {
  const pathname = usePathname();
  return (
    <nav
      aria-label="Main"
      className="flex overflow-x-auto max-lg:order-last max-lg:w-full max-sm:justify-between max-sm:gap-1 max-sm:text-[13px] sm:gap-4"
    >
      {(isAdmin ? ADMIN_SECTIONS : SECTIONS).map(({ href, label, also = [] }) => (
        <TabLink key={href} href={href} current={[href, ...also].some((path) => pathname.startsWith(path))}>
          {label}
        </TabLink>
      ))}
    </nav>
  );
}
