/** A failure that the user can put right. Its message names the cause and is shown without a stack. */
export class UserError extends Error {
  override readonly name = "UserError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT`-style code of a failed system call. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** The result of `action`, or undefined if it throws. For when every cause of failure means the same. */
export function orUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function succeeds(action: () => unknown): boolean {
  return orUndefined(() => (action(), true)) ?? false;
}

const CAUSES: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder",
  EACCES: "is not readable by this user",
};

/** Continues a sentence that starts with the file. */
export function whyUnreadable(error: unknown): string {
  return CAUSES[codeOf(error) ?? ""] ?? `cannot be read: ${messageOf(error)}`;
}
