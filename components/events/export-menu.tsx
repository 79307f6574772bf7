"use client";

import { Download } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { EXPORT_FORMATS, type ExportFormat } from "@/lib/events/types";
import { type Query, withQuery } from "../paths";
import { Button } from "../ui/button";
import { Menu, MenuItem } from "../ui/menu";

const EXPORT_ROUTE = "/api/senate/sandbox-audit/export";

const CHOICES: Record<ExportFormat, { name: string; use: string; query?: Query }> = {
  csv: { name: "CSV", use: "For a spreadsheet", query: { bom: "true" } },
  jsonl: { name: "JSON Lines", use: "Every field, exactly" },
  ocsf: { name: "OCSF", use: "For a SIEM" },
};

export function ExportMenu({ query }: { query: Query }): ReactNode {
  return (
    <Menu
      button={
        <Button>
          <Download aria-hidden />
          Export
        </Button>
      }
    >
      <DropdownMenu.Label className="px-2 py-1.5 text-xs text-muted">
        {Object.keys(query).length > 0 ? "Every event that matches these filters" : "Every event"}
      </DropdownMenu.Label>
      {EXPORT_FORMATS.map((format) => (
        <MenuItem key={format} asChild>
          <a href={withQuery(EXPORT_ROUTE, { ...query, format, ...CHOICES[format].query })}>
            {CHOICES[format].name}
            <span className="ml-auto pl-4 text-xs text-muted">{CHOICES[format].use}</span>
          </a>
        </MenuItem>
      ))}
    </Menu>
  );
}
