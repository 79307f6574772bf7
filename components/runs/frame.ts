import type { Run } from "@/lib/console/records/run";

/** As much of a run as its views need in the browser. Times are milliseconds since 1970. */
export interface RunFrame {
  id: string;
  home: string | null;
  start: number;
  running: boolean;
  hasBaseline: boolean;
}

export function frameOf(run: Run, baseline: Run | undefined): RunFrame {
  return {
    id: run.id,
    home: run.home,
    start: Date.parse(run.started_at),
    running: run.status === "running",
    hasBaseline: baseline !== undefined,
  };
}

/** Time into a run, fine enough to tell neighbouring events apart. */
export function formatOffset(milliseconds: number): string {
  const whole = Math.round(Math.abs(milliseconds));
  const two = (value: number): string => String(Math.floor(value) % 60).padStart(2, "0");
  const sign = milliseconds < 0 ? "−" : "+";
  if (whole < 60_000) return `${sign}${(whole / 1000).toFixed(3)} s`;
  return `${sign}${Math.floor(whole / 3_600_000)}:${two(whole / 60_000)}:${two(whole / 1000)}`;
}
