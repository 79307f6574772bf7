import { useEffect, useState } from "react";

/** Too short to slow a reader down, and long enough to outlast a second press that was meant for the last task. */
const GLANCE_MS = 1000;

/** Whether `what` has been in view for a moment. A hidden tab starts again when it is shown. */
export function useHasSeen(what: string): boolean {
  const [seen, setSeen] = useState<string>();
  useEffect(() => {
    let timer: number | undefined;
    const restart = (): void => {
      clearTimeout(timer);
      setSeen(undefined);
      if (!document.hidden) timer = window.setTimeout(() => setSeen(what), GLANCE_MS);
    };
    restart();
    document.addEventListener("visibilitychange", restart);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", restart);
    };
  }, [what]);
  return seen === what;
}
