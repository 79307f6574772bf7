import { fileURLToPath } from "node:url";

/** Enough to get past the hooks and the module loader. */
const FRAMES = 16;
const { captureStackTrace } = Error;

export interface CallSite {
  file?: string;
  line?: number;
  column?: number;
  /** Node itself made the call, though perhaps on the way to something that the program asked for. */
  byRuntime: boolean;
}

function stackFrames(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.prepareStackTrace = (_, frames) => frames;
    Error.stackTraceLimit = FRAMES;
    const holder: { stack?: unknown } = {};
    captureStackTrace(holder);
    // It is text when the program is itself in the middle of formatting a stack.
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function asPath(file: string): string {
  if (file.startsWith("data:")) return "data:";
  return file.startsWith("file:///") ? fileURLToPath(file) : file;
}

/** The nearest place in the program's own files. Code made from a string counts for the code that called it. */
export function callSite(): CallSite {
  let byRuntime: boolean | undefined;
  try {
    for (const frame of stackFrames()) {
      const file = frame.getFileName();
      if (frame.isEval()) byRuntime ??= false;
      if (!file || file === __filename) continue;
      const isRuntime = file.startsWith("node:");
      byRuntime ??= isRuntime;
      if (isRuntime) continue;
      const [line, column] = [frame.getLineNumber() || undefined, frame.getColumnNumber() || undefined];
      return { file: asPath(file), line, column, byRuntime };
    }
  } catch {
    // The program has frozen `Error`. The use is still reported, with no place.
  }
  return { byRuntime: byRuntime ?? false };
}
