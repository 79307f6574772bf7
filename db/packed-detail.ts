// Nearly all events are allowed file calls, whose detail has the same four fields. Those are stored as columns.
import { sql } from "drizzle-orm";
import type { events } from "@/db/schema";
import { storable } from "@/lib/events/fields";
import type { EventDetail } from "@/lib/events/types";

interface Call {
  op: string;
  syscall: string;
  program: string;
  exists: boolean;
}

const MAX_PROGRAM_LENGTH = 4096;
const isWord = (value: unknown): value is string => typeof value === "string" && /^\w{1,40}$/.test(value);

/** Any other detail is left whole in `rest`. */
export function packDetail(event: { kind: string; severity: string; raw_detail?: unknown }): {
  call?: Call;
  rest: unknown;
} {
  const { kind, severity, raw_detail: detail } = event;
  const isRoutine = severity === "info" && (kind === "fs_read" || kind === "fs_write");
  if (!isRoutine || typeof detail !== "object" || detail === null) return { rest: detail };
  const { op, syscall, program, exists, ...rest } = detail as Record<string, unknown>;
  const isPlain =
    typeof program === "string" && program.length <= MAX_PROGRAM_LENGTH && storable(program) === program;
  return isPlain && isWord(op) && isWord(syscall) && typeof exists === "boolean"
    ? { call: { op, syscall, program, exists }, rest }
    : { rest: detail };
}

type Packed = Pick<
  typeof events.$inferSelect,
  "rawDetail" | "callOp" | "callName" | "callProgram" | "callFound"
>;

export function detailOf({
  rawDetail,
  callOp,
  callName,
  callProgram,
  callFound,
}: Packed): EventDetail | undefined {
  if (callOp === null) return rawDetail ?? undefined;
  return {
    op: callOp,
    exists: callFound,
    program: callProgram,
    syscall: callName,
    ...rawDetail,
  } as EventDetail;
}

/** The same, for a query of the event table. */
export const WHOLE_DETAIL = sql`case when call_op is null then raw_detail
  else jsonb_build_object('op', call_op, 'exists', call_found, 'program', call_program, 'syscall', call_name) || raw_detail end`;
