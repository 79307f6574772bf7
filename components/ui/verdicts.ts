import type { Verdict } from "@/db/schema/values";
import type { Tone } from "./tone";

export const VERDICT_LOOKS: Record<Verdict, { label: string; short: string; tone: Tone }> = {
  benign: { label: "Released as benign", short: "Benign", tone: "good" },
  false_positive: { label: "Released as a false positive", short: "False positive", tone: "good" },
  confirmed: { label: "Confirmed and rejected", short: "Confirmed", tone: "critical" },
};

export const VERDICT_CHOICES: { verdict: Verdict; label: string; hint: string; key: string }[] = [
  { verdict: "benign", label: "Release as benign", hint: "It happened, and it is harmless", key: "b" },
  {
    verdict: "false_positive",
    label: "Release as false positive",
    hint: "The rule should not have caught it",
    key: "f",
  },
  { verdict: "confirmed", label: "Confirm and reject", hint: "Later runs stay refused", key: "x" },
];
