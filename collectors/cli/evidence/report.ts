import { reportOn } from "@/lib/evidence/report";
import { htmlOf } from "@/lib/evidence/report-html";
import { markdownOf } from "@/lib/evidence/report-markdown";
import type { Answer } from "./answer";
import { readProfile } from "./read";

export interface ReportFlags {
  format?: "markdown" | "html";
  output?: string;
}

export async function reportEvidence(file: string, { format, output = "" }: ReportFlags): Promise<Answer> {
  const isHtml = format ? format === "html" : /\.html?$/i.test(output);
  return { passes: true, text: (isHtml ? htmlOf : markdownOf)(reportOn(await readProfile(file))) };
}
