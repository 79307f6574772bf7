import { visible } from "@/lib/text/visible";

/** What a command prints, and whether it exits 0. */
export interface Answer {
  text: string;
  passes: boolean;
}

export function said(passes: boolean, ...lines: string[]): Answer {
  return { passes, text: lines.map((line) => `${visible(line)}\n`).join("") };
}

export function asJson(passes: boolean, value: object): Answer {
  return { passes, text: `${JSON.stringify(value, null, 2)}\n` };
}
