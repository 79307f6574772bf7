"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { titleOf } from "./page-titles";

/** Not a page's `metadata`: Next takes that title away at each navigation and refresh, and puts it back later. */
export function PageTitle(): ReactNode {
  return <title>{titleOf(usePathname())}</title>;
}
