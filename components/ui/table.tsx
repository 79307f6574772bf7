import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Panel } from "./panel";

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** `detail` gives way on a narrow screen. `actions` hugs the right edge, and only screen readers get its title. */
  kind?: "detail" | "actions";
}

const LOOKS = { detail: "max-md:hidden", actions: "w-0 text-right" };

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string;
  /** What to do about having no rows. */
  empty: ReactNode;
}

export function Table<Row>({ label, columns, rows, keyOf, empty }: Props<Row>): ReactNode {
  if (rows.length === 0) return <Panel className="px-4 py-8 text-center text-muted">{empty}</Panel>;
  return (
    <Panel>
      <table aria-label={label} className="w-full text-left">
        <thead className="text-xs text-muted">
          <tr>
            {columns.map(({ title, kind }, index) => (
              <th
                key={title}
                className={clsx(
                  "py-2 pl-3 font-medium last:pr-3",
                  kind && LOOKS[kind],
                  index === 0 && "md:w-2/5",
                )}
              >
                <span className={kind === "actions" ? "sr-only" : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} className="h-11 border-t">
              {columns.map(({ title, kind, cell }) => (
                <td key={title} className={clsx("py-1.5 pl-3 wrap-anywhere last:pr-3", kind && LOOKS[kind])}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}
