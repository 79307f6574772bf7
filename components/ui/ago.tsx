import type { ReactNode } from "react";

const WORDS = new Intl.RelativeTimeFormat("en-US");
const UNIT_SECONDS = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

function describeAge(iso: string): string {
  const age = (Date.now() - Date.parse(iso)) / 1000;
  const [unit, seconds] = UNIT_SECONDS.find(([, length]) => age >= length) ?? [];
  return unit && seconds ? WORDS.format(-Math.floor(age / seconds), unit) : "just now";
}

/** For server components: in the browser, the words could differ from those that the server sent. */
export function Ago({ iso }: { iso: string }): ReactNode {
  return (
    <time dateTime={iso} title={iso} className="whitespace-nowrap">
      {describeAge(iso)}
    </time>
  );
}
