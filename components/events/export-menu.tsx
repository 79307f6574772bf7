"use client";

import { Download } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { EXPORT_FORMATS, type ExportFormat } from "@/lib/events/types";
import { type Query, withQuery } from "../paths";
import { Button } from "../ui/button";

const EXPORT_ROUTE = "/api/senate/sandbox-audit/export";

const CHOICES: Record<ExportFormat, { name: string; use: string; query?: Query }> = {
  csv: { name: "CSV", use: "For a spreadsheet", query: { bom: "true" } },
  jsonl: { name: "JSON Lines", use: "Every field, exactly" },
  ocsf: { name: "OCSF", use: "For a SIEM" },
};

export function ExportMenu({ query }: { query: Query }): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button>
          <Download aria-hidden />
          Export
        </Button>
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="z-20 min-w-64 rounded-lg border bg-surface p-1 shadow-lg"
        >
          <DropdownMenu.Label className="px-2 py-1.5 text-xs text-muted">
            {Object.keys(query).length > 0 ? "Every event that matches these filters" : "Every event"}
          </DropdownMenu.Label>
          {EXPORT_FORMATS.map((format) => (
            <DropdownMenu.Item key={format} asChild>
              <a
                href={withQuery(EXPORT_ROUTE, { ...query, format, ...CHOICES[format].query })}
                className="flex h-8 items-center justify-between gap-4 rounded px-2 outline-none data-highlighted:bg-sunken"
              >
                {CHOICES[format].name}
                <span className="text-xs text-muted">{CHOICES[format].use}</span>
              </a>
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
