import type { Severity } from "@/lib/events/types";

export type Tone = Severity | "good";

export const TEXT_TONES: Record<Tone, string> = {
  critical: "text-critical",
  high: "text-high",
  medium: "text-medium",
  low: "text-low",
  info: "text-muted",
  good: "text-good",
};
