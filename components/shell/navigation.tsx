"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { ANALYSES_PATH, EVENTS_PATH, REVIEWS_PATH, RUNS_PATH, SETTINGS_PATH } from "../paths";
import { TabLink } from "../ui/tab-link";

const SECTIONS = [
  { href: EVENTS_PATH, label: "Events" },
  { href: REVIEWS_PATH, label: "Reviews" },
  { href: RUNS_PATH, label: "Runs" },
  { href: ANALYSES_PATH, label: "Analyses" },
];
const ADMIN_SECTIONS = [...SECTIONS, { href: SETTINGS_PATH, label: "Settings" }];

export function Navigation({ isAdmin }: { isAdmin: boolean }): ReactNode {
  const pathname = usePathname();
  return (
    <nav aria-label="Main" className="flex gap-2 overflow-x-auto max-md:order-last max-md:w-full sm:gap-4">
      {(isAdmin ? ADMIN_SECTIONS : SECTIONS).map(({ href, label }) => (
        <TabLink key={href} href={href} current={pathname.startsWith(href)}>
          {label}
        </TabLink>
      ))}
    </nav>
  );
}
