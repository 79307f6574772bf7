"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useTransition } from "react";

const INTERVAL_MS = 2000;

/** Keeps the page's data fresh while it is rendered and the tab is in view. */
export function AutoRefresh({ intervalMs = INTERVAL_MS }: { intervalMs?: number }): ReactNode {
  const router = useRouter();
  const [refreshing, startRefresh] = useTransition();
  useEffect(() => {
    if (refreshing) return;
    const timer = setInterval(() => {
      if (!document.hidden) startRefresh(() => router.refresh());
    }, intervalMs);
    return () => clearInterval(timer);
  }, [router, refreshing, intervalMs]);
  return null;
}
