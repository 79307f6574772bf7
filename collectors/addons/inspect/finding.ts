export interface TextFinding {
  type: "prompt_injection" | "secret" | "exfiltration";
  /** Such as `instruction_override`, `github` or `curl`. */
  rule: string;
  message: string;
  /** One line of the text, with secrets replaced and control characters escaped. */
  excerpt: string;
  /** Of the first occurrence, from 1. */
  line: number;
  /** How often it occurred. */
  count: number;
  hidden_by?: "invisible_characters" | "lookalike_characters" | "base64";
}

export interface Span {
  start: number;
  end: number;
}

/** What a rule found. It holds no text, so that nothing reaches a finding except by way of an excerpt. */
export interface Hit extends Span, Pick<TextFinding, "type" | "rule" | "message"> {
  /** Where an upload goes. */
  host?: Span;
}

/** Whether the policy lets a job reach this name or address. */
export type HostJudge = (host: string, port: number) => boolean;
