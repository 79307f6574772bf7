import type { RunProcesses } from "@/lib/console/runs/processes";
import type { BriefEvent } from "@/lib/events/brief";
import type { Image, Process, Violation } from "@/lib/events/process-tree";
import { formatCommand, shortenMiddle } from "../format";
import { type TreeRow, walk } from "./outline";

const COMMAND_LIMIT = 200;
const EARLIER_LIMIT = 60;

/** Rows go to the browser by the thousand, so what does not apply is left out. */
export interface ProcessRow extends TreeRow {
  pid: number;
  command: string;
  /** The programs that it ran before its last exec. */
  earlier?: string;
  /** It never called exec, so its command is its parent's. */
  forked?: true;
  /** Milliseconds into the run. */
  start: number;
  end?: number;
  /** Its status or signal, unless that is 0 or unknown. */
  ending?: string;
  /** The range of `seq` in which the pid was its own. */
  from: number;
  to?: number;
}

export interface ViolationRow extends TreeRow {
  event: BriefEvent;
  /** The command that made the attempt, when the process later ran another. */
  under?: string;
}

/** Heads the violations that have no process. */
interface GroupRow extends TreeRow {
  title: string;
}

export type ProcessTreeRow = ProcessRow | ViolationRow | GroupRow;

const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

function commandOf(image: Image | undefined): string {
  return shortenMiddle(
    image?.argv.length ? formatCommand(image.argv) : image?.program || "unknown",
    COMMAND_LIMIT,
  );
}

function violationRow({ event, image }: Violation, depth: number, process?: Process): ViolationRow {
  const row = { id: `v${event.seq}`, depth, worst: event.severity, event };
  return image && image !== process?.images.at(-1) ? { ...row, under: commandOf(image) } : row;
}

export function processRows(
  { roots, unattributed, newExecs }: RunProcesses,
  runStart: number,
): ProcessTreeRow[] {
  const rows: ProcessTreeRow[] = [];
  walk(roots, (process, depth) => {
    const { pid, images, exit, firstSeq: from, replacedAtSeq } = process;
    const start = process.startedAt - runStart;
    const row: ProcessRow = {
      id: `${pid}@${from}`,
      depth,
      pid,
      command: commandOf(images.at(-1)),
      start,
      from,
    };
    const programs = images.flatMap(({ executed }) => (executed === undefined ? [] : baseName(executed)));
    if (programs.length > 1) row.earlier = shortenMiddle(programs.slice(0, -1).join(" → "), EARLIER_LIMIT);
    if (programs.length === 0 && depth > 0) row.forked = true;
    if (images.some(({ seq, executed }) => executed !== undefined && newExecs.has(seq))) row.isNew = true;
    if (exit) row.end = exit.at - runStart;
    const { signal, exit_code } = exit?.raw_detail ?? {};
    if (signal || exit_code) row.ending = signal ?? `exit ${exit_code}`;
    if (replacedAtSeq) row.to = Math.max(from, replacedAtSeq - 1);
    rows.push(row, ...process.violations.map((violation) => violationRow(violation, depth + 1, process)));
    return process.children;
  });
  if (unattributed.length > 0) {
    rows.push({ id: "unattributed", depth: 0, title: "Not tied to one process" });
    rows.push(...unattributed.map((violation) => violationRow(violation, 1)));
  }
  return rows;
}
