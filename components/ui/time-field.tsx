"use client";

import { type ReactNode, useState } from "react";
import { Field, Select } from "./field";
import { formatTime } from "./time-format";

const MINUTE = 60_000;
/** Clocks go back by one of these. */
const SHIFTS = [30, 60, 120];

function asLocalInput(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);
}

/** Two, for a time in the hour that repeats when clocks go back. The browser always means the first. */
function instantsOf(local: string): string[] {
  const first = Date.parse(local);
  if (Number.isNaN(first)) return [];
  const later = SHIFTS.map((minutes) => first + minutes * MINUTE).filter(
    (time) => asLocalInput(time) === asLocalInput(first),
  );
  return [first, ...later].map((time) => new Date(time).toISOString());
}

interface Props {
  label: string;
  hint?: string;
  /** An instant, or "" for none. */
  value: string;
  onChange(instant: string): void;
}

/** A time in the reader's zone. */
export function TimeField({ label, hint, value, onChange }: Props): ReactNode {
  const [local, setLocal] = useState(value && asLocalInput(Date.parse(value)));
  const instants = instantsOf(local);
  return (
    <div className="grid gap-1.5">
      <Field
        label={label}
        hint={hint}
        type="datetime-local"
        step={1}
        value={local}
        onChange={({ target }) => {
          setLocal(target.value);
          onChange(instantsOf(target.value)[0] ?? "");
        }}
      />
      {instants.length > 1 && (
        <Select
          aria-label={`${label}: this time comes twice`}
          value={instants.findLast((instant) => instant <= value)}
          onChange={({ target }) => onChange(target.value)}
        >
          {instants.map((instant, index) => (
            <option key={instant} value={instant}>
              {index === 0 ? "Before" : "After"} clocks go back (
              {formatTime(instant, undefined).split(" ").at(-1)})
            </option>
          ))}
        </Select>
      )}
    </div>
  );
}
