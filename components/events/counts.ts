import { formatCount } from "../format";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** A count that is only a lower bound says so. */
export function formatBound(count: number, exact: boolean): string {
  return `${exact ? "" : "≥ "}${formatCount(count)}`;
}

/** For the scale of a chart. */
export const formatCompact = (count: number): string => COMPACT.format(count);
