export type ScanLanguage = "python" | "bash" | "go" | "notebook";

export const LANGUAGES: readonly ScanLanguage[] = ["python", "bash", "go", "notebook"];

export type ScanFindingType =
  | "blocked_module"
  | "blocked_function"
  | "blocked_pattern"
  | "shell_execution"
  | "dynamic_code"
  | "unsafe_deserialization"
  | "destructive_file_operation"
  | "raw_socket"
  | "download_to_shell"
  | "privilege_change"
  | "device_write"
  | "fork_bomb"
  | "syntax_error"
  | "not_scanned";

export interface ScanFinding {
  type: ScanFindingType;
  level: "error" | "warning";
  /** Counts from 1. In a notebook, within its cell. */
  line: number;
  /** In a notebook. Counts every cell, from 1. */
  cell?: number;
  /** The code, redacted, on one short line. */
  excerpt: string;
  /** Quotes nothing from the code. */
  reason: string;
}

export const TITLES: Record<ScanFindingType, string> = {
  blocked_module: "A module that the policy blocks",
  blocked_function: "A function or command that the policy blocks",
  blocked_pattern: "A pattern that the policy blocks",
  shell_execution: "Running a shell or another program",
  dynamic_code: "Code that is made at run time",
  unsafe_deserialization: "Loading data in a format that can run code",
  destructive_file_operation: "Destroying files outside scratch",
  raw_socket: "A raw or direct socket",
  download_to_shell: "Running a download",
  privilege_change: "A change of privileges",
  device_write: "A write to a device",
  fork_bomb: "Starting processes without end",
  syntax_error: "Code that does not parse",
  not_scanned: "Code that could not be scanned",
};

export const isError = ({ level }: ScanFinding): boolean => level === "error";

/** Such as `job.py:3`, or `job.ipynb:cell 2:3`. */
export function placeOf(file: string, { line, cell }: ScanFinding): string {
  return cell === undefined ? `${file}:${line}` : `${file}:cell ${cell}:${line}`;
}
