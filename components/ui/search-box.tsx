"use client";

import { type ComponentProps, type ReactNode, useState } from "react";
import { Input } from "./field";

export function SearchInput({ label, ...props }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <Input
      type="search"
      aria-label={label}
      placeholder={label}
      spellCheck={false}
      autoCapitalize="off"
      className="grow basis-40 sm:max-w-64"
      {...props}
    />
  );
}

interface Props {
  label: string;
  value: string;
  onCommit(value: string): void;
}

/** A text filter that applies on Enter, on leaving it, and when it is emptied. */
export function SearchBox({ label, value, onCommit }: Props): ReactNode {
  const [draft, setDraft] = useState({ of: value, text: value });
  // The value changed from outside, as with the Back button.
  if (draft.of !== value) setDraft({ of: value, text: value });
  const commit = (text: string): void => {
    if (text !== value) onCommit(text);
  };
  return (
    <SearchInput
      label={label}
      value={draft.text}
      onChange={({ target }) => {
        setDraft({ of: value, text: target.value });
        if (target.value === "") commit("");
      }}
      onBlur={() => commit(draft.text)}
      onKeyDown={({ key }) => key === "Enter" && commit(draft.text)}
    />
  );
}
