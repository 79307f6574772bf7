import { useEffect, useState } from "react";

const PAUSE_MS = 250;

/** The text as it was when typing last paused. Checking a large policy is too slow for every key. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
