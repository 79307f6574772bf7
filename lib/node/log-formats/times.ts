import { END_OF_TIME } from "@/lib/events/fields";
import { BadRecord } from "./error";
import { quoted, wrongField, type Fields } from "./values";

const MAX_LENGTH = 80;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LARGEST_IN_SECONDS = 1e11;

const CLOCK = String.raw`(?:(?:T|,? +)(\d\d?):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)? ?([AP]M)?)?`;
const ZONE = String.raw` ?(?:Z|UTC?|GMT)?(?:([+-])(\d\d):?(\d\d)?)?(?: [A-Z]{3,5}| \([\w ]+\))??`;
const spelling = (day: string): RegExp => new RegExp(`^(?:[a-z]{3,9},? )??${day}${CLOCK}(${ZONE})$`, "i");

const YEAR_FIRST = spelling(String.raw`(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)`);
const YEAR_LAST = spelling(String.raw`(\d\d?|[a-z]{3,9})[-/. ]+(\d\d?|[a-z]{3,9})[-/., ]+(\d{4})`);
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/** Seconds, milliseconds, microseconds or nanoseconds, told apart by size. */
function fromEpoch(number: number): number {
  if (number < LARGEST_IN_SECONDS) return Math.floor(Math.round(number * 1e6) / 1e3);
  let milliseconds = number;
  while (milliseconds >= LARGEST_IN_SECONDS * 1e3 && milliseconds < Infinity) milliseconds /= 1e3;
  return Math.floor(milliseconds);
}

function monthAndDay(first: string, second: string, text: string): [number, number] {
  const named = (word: string): number => MONTHS.indexOf(word.slice(0, 3).toLowerCase()) + 1;
  const [one, other] = [Number(first), Number(second)];
  if (Number.isNaN(one)) return [named(first), other];
  if (Number.isNaN(other)) return [named(second), one];
  if (one === other || Math.max(one, other) > MONTHS.length)
    return [Math.min(one, other), Math.max(one, other)];
  throw new BadRecord(`In ${quoted(text)}, either number could be the month. Write the date as YYYY-MM-DD.`);
}

// `Date.parse` would guess at ambiguous dates, and read a time with no zone in this machine's.
function fromText(text: string): number {
  const yearFirst = YEAR_FIRST.exec(text);
  const match = yearFirst ?? YEAR_LAST.exec(text);
  if (!match) return NaN;
  const [, a = "", b = "", c = "", hours = 0, minutes = 0, seconds = 0, fraction = "", half, zone = ""] =
    match;
  const [sign, zoneHours = 0, zoneMinutes = 0] = match.slice(10);
  // A name such as CST stands for several zones.
  if (!sign && !/^ ?(Z|UTC?|GMT)?$/i.test(zone)) return NaN;
  const [month, day] = yearFirst ? [Number(b), Number(c)] : monthAndDay(a, b, text);
  const midnight = new Date(Date.UTC(Number(yearFirst ? a : c), month - 1, day));
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  if (midnight.getUTCMonth() !== month - 1 || hour > 23 || Number(minutes) > 59 || Number(seconds) > 60)
    return NaN;
  const offset = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  const sinceMidnight = (hour * 60 + Number(minutes) - offset) * 60 + Number(seconds);
  return midnight.getTime() + sinceMidnight * 1000 + Number(fraction.slice(0, 3).padEnd(3, "0"));
}

function millisecondsOf(value: unknown): number {
  if (typeof value === "number") return fromEpoch(value);
  if (typeof value !== "string" || value.length > MAX_LENGTH) return NaN;
  const text = value.trim().replace(/\s/g, " ");
  const isNumber = /^\d+(\.\d+)?$/.test(text) && !/^20\d{6}(\d{6})?$/.test(text);
  return isNumber ? fromEpoch(Number(text)) : fromText(text.replace(/^(\d{8})(\d{6})$/, "$1T$2"));
}

/** The field as an ISO time in UTC, or undefined when it is absent. A time with no zone is in UTC. */
export function timeOf(record: Fields, key: string): string | undefined {
  const value = record[key] ?? "";
  if (value === "") return undefined;
  const milliseconds = millisecondsOf(value);
  if (milliseconds >= 0 && milliseconds < END_OF_TIME) return new Date(milliseconds).toISOString();
  throw wrongField(key, "a time such as 2027-01-05T10:00:00Z", value);
}
