import { useEffect } from "react";

/** Asks before a reload, a closed tab, or a link to another page. */
export function useLeaveWarning(
  unsaved: boolean,
  question = "Your changes to this policy are not saved. Leave anyway?",
): void {
  useEffect(() => {
    if (!unsaved) return;
    const onUnload = (event: Event): void => event.preventDefault();
    // Next.js follows its links without unloading the page.
    const onClick = (event: MouseEvent): void => {
      const link = event.target instanceof Element ? event.target.closest("a") : null;
      const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || link?.target;
      if (!link || opensElsewhere || link.pathname === location.pathname) return;
      if (confirm(question)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    window.addEventListener("beforeunload", onUnload);
    document.addEventListener("click", onClick, true);
    return () => {
      window.removeEventListener("beforeunload", onUnload);
      document.removeEventListener("click", onClick, true);
    };
  }, [unsaved, question]);
}
