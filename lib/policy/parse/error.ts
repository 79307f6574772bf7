export interface PolicyIssue {
  /** Both count from 1. */
  line: number;
  column: number;
  message: string;
}

export const MAX_POLICY_BYTES = 2 ** 20;

/** A policy that cannot be used, with each fault and its place. */
export class PolicyError extends Error {
  override readonly name = "PolicyError";

  constructor(readonly issues: PolicyIssue[]) {
    super(issues.map(({ line, message }) => `line ${line}: ${message}`).join("\n"));
  }

  static onLine(line: number, message: string): PolicyError {
    return new PolicyError([{ line, column: 1, message }]);
  }

  static tooLarge(): PolicyError {
    return PolicyError.onLine(1, "The policy is larger than 1 MB.");
  }
}

/** A user's text inside a message: short, and with invisible characters spelt out. */
export function quoted(text: string): string {
  const short = text.length > 80 ? `${text.slice(0, 80)}…` : text;
  return `"${short.replace(/(?! )[\p{C}\p{Z}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)}"`;
}
