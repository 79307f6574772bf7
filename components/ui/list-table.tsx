import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Panel } from "./panel";

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: { header: string; className?: string; cell(row: Row): ReactNode }[];
}

/** Rows are positioned, so that a link in one can stretch over all of it. */
export function ListTable<Row extends { id: string }>({ label, rows, columns }: Props<Row>): ReactNode {
  return (
    <Panel>
      <table aria-label={label} className="w-full table-fixed text-left">
        <thead>
          <tr className="text-xs text-muted">
            {columns.map(({ header, className }) => (
              <th key={header} scope="col" className={clsx("px-3 py-2 font-medium", className)}>
                {header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.id} className="relative border-t hover:bg-canvas">
              {columns.map(({ header, className, cell }) => (
                <td key={header} className={clsx("px-3 py-2 align-top", className)}>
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
