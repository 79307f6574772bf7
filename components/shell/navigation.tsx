"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { EVENTS_PATH, REVIEWS_PATH } from "../paths";
import { TabLink } from "../ui/tab-link";

const SECTIONS = [
  { href: EVENTS_PATH, label: "Events" },
  { href: REVIEWS_PATH, label: "Reviews" },
];

export function Navigation(): ReactNode {
  const pathname = usePathname();
  return (
    <nav aria-label="Main" className="flex gap-4 overflow-x-auto max-md:order-last max-md:w-full">
      {SECTIONS.map(({ href, label }) => (
        <TabLink key={href} href={href} current={pathname.startsWith(href)}>
          {label}
        </TabLink>
      ))}
    </nav>
  );
}
