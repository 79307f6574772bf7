import type { Verdict } from "@/lib/reviews/review";
import type { Tone } from "../ui/tone";

export const VERDICT_LOOKS: Record<Verdict, { label: string; tone: Tone }> = {
  benign: { label: "Released as benign", tone: "good" },
  false_positive: { label: "Released as a false positive", tone: "good" },
  confirmed: { label: "Confirmed and rejected", tone: "critical" },
};
