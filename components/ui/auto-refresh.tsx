"use client";

import { usePathname, useRouter } from "next/navigation";
import { type ReactNode, useEffect, useEffectEvent, useState, useTransition } from "react";
import { EVENTS_PATH } from "../paths";
import { Notice } from "./notice";

const INTERVAL_MS = 2000;
const OUTAGE = "sandbox-audit outage";

/** If a refresh fails, Next.js reloads the page, and the browser's error takes its place. So the console is asked first. */
function useRefresh(): [boolean, () => void] {
  const router = useRouter();
  const [refreshing, startRefresh] = useTransition();
  async function refresh(): Promise<void> {
    const reply = await fetch("/api/health", { cache: "no-store" }).catch(() => undefined);
    // With a full disk health fails, and pages can still be read.
    const isUp = reply !== undefined && (reply.ok || (await reply.text()).includes("disk is full"));
    window.dispatchEvent(new CustomEvent(OUTAGE, { detail: !isUp }));
    if (isUp) startRefresh(() => router.refresh());
  }
  const [asking, setAsking] = useState(false);
  return [
    asking || refreshing,
    () => {
      setAsking(true);
      void refresh().finally(() => setAsking(false));
    },
  ];
}

/** Keeps the page's data fresh while it is rendered and the tab is in view. */
export function AutoRefresh({ intervalMs = INTERVAL_MS }: { intervalMs?: number }): ReactNode {
  const [refreshing, refresh] = useRefresh();
  const tick = useEffectEvent(() => document.hidden || refresh());
  useEffect(() => {
    if (refreshing) return;
    const timer = setInterval(() => tick(), intervalMs);
    return () => clearInterval(timer);
  }, [refreshing, intervalMs]);
  return null;
}

/** Brings any page up to date when it comes back into view, and says so while the console cannot be reached. */
export function RefreshOnReturn(): ReactNode {
  const [, refresh] = useRefresh();
  const [isDown, setDown] = useState(false);
  // The events page follows the feed by itself, and a refresh would lose the reader's place in it.
  const hasOwnFeed = usePathname() === EVENTS_PATH;
  const onReturn = useEffectEvent(({ type }: Event) => {
    const isFeed = type === "popstate" ? location.pathname === EVENTS_PATH : hasOwnFeed;
    if (!document.hidden && !isFeed) refresh();
  });
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    window.addEventListener("popstate", (event) => onReturn(event), { signal });
    window.addEventListener("pageshow", (event) => event.persisted && onReturn(event), { signal });
    document.addEventListener("visibilitychange", (event) => onReturn(event), { signal });
    window.addEventListener(OUTAGE, (event) => setDown((event as CustomEvent<boolean>).detail), { signal });
    return () => stop.abort();
  }, []);
  return (
    isDown && (
      <Notice
        role="status"
        tone="medium"
        title="The console cannot be reached, so this page may be out of date"
      >
        Check your connection. The page catches up by itself once the console answers.
        <AutoRefresh />
      </Notice>
    )
  );
}
