/** Names, labels and diffs come from jobs and imported files, so all of it is escaped for the terminal. */
import type { Snapshot } from "@/collectors/addons/workspace/types";
import type { RunningJob } from "@/collectors/backends/job-registration";
import { spellRawBytes } from "@/collectors/linux/byte-strings";
import type { FileChange } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";
import { formatSize } from "@/lib/text/sizes";
import { visible } from "@/lib/text/visible";

export function print(lines: string[]): void {
  process.stdout.write(lines.map((line) => `${line.split("\t").map(shown).join("\t")}\n`).join(""));
}

export const shown = (text: string): string => visible(spellRawBytes(text));

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export const sizeOf = ({ files, bytes }: Snapshot): string =>
  `${counted(files, "file")}, ${formatSize(bytes)}B`;

function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(shown));
  const widths = cells[0]?.map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths?.[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export function snapshotLines(snapshots: Snapshot[], withFolder: boolean): string[] {
  const rows = snapshots.map((each) => [
    each.id,
    `${each.created_at.slice(0, 19)}Z`,
    each.reason,
    sizeOf(each),
    ...(withFolder ? [each.folder ?? "none"] : []),
    [each.quarantined && "quarantined", each.run_id && `run ${each.run_id}`, each.label]
      .filter(Boolean)
      .join(", "),
  ]);
  return table([["ID", "TAKEN", "REASON", "HOLDS", ...(withFolder ? ["FOLDER"] : []), "NOTE"], ...rows]);
}

export const jobLine = ({ run_id, folder, paused }: RunningJob): string =>
  `Run ${run_id} is ${paused ? "paused" : "running"} in ${folder}.`;

export function changeLines({ path, change, type, note, diff }: FileChange): string[] {
  const name = `${shown(path)}${type === "folder" ? "/" : ""}`;
  return [
    `${change.padEnd(8)}  ${name}${note ? `  (${shown(note)})` : ""}`,
    ...(diff?.split("\n").slice(0, -1) ?? []),
  ];
}
