"use client";

import { Check, ChevronDown } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { formatCount } from "../format";
import { Button } from "./button";
import { Menu, MENU_ROW } from "./menu";

export interface Option {
  value: string;
  label: ReactNode;
  count?: number;
}

interface Props {
  label: string;
  options: Option[];
  selected: string[];
  onChange(selected: string[]): void;
}

export function MultiSelect({ label, options, selected, onChange }: Props): ReactNode {
  const toggle = (value: string, checked: boolean): void =>
    onChange(checked ? [...selected, value] : selected.filter((other) => other !== value));
  return (
    <Menu
      align="start"
      button={
        <Button>
          {label}
          {selected.length > 0 && (
            <span className="rounded bg-accent px-1.5 text-xs text-on-accent">{selected.length}</span>
          )}
          <ChevronDown aria-hidden className="text-muted" />
        </Button>
      }
    >
      {options.map(({ value, label, count }) => (
        <DropdownMenu.CheckboxItem
          key={value}
          checked={selected.includes(value)}
          onCheckedChange={(checked) => toggle(value, checked)}
          // Stays open, so that several can be ticked.
          onSelect={(event) => event.preventDefault()}
          className={MENU_ROW}
        >
          <span className="size-4 overflow-hidden rounded-sm border border-edge">
            <DropdownMenu.ItemIndicator>
              <Check aria-hidden className="size-full bg-accent text-on-accent" strokeWidth={3} />
            </DropdownMenu.ItemIndicator>
          </span>
          {label}
          {count !== undefined && (
            <span className="ml-auto pl-4 text-xs text-muted tabular-nums">{formatCount(count)}</span>
          )}
        </DropdownMenu.CheckboxItem>
      ))}
    </Menu>
  );
}
