import { SEVERITIES } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";

/** The events that a run had no room for. */
export class Losses {
  total = 0;
  private readonly bySeverity = new Map<string | undefined, number>();

  add(lines: string[]): void {
    this.total += lines.length;
    for (const line of lines) {
      const severity = /"severity":"(\w+)"/.exec(line)?.[1];
      this.bySeverity.set(severity, (this.bySeverity.get(severity) ?? 0) + 1);
    }
  }

  describe(): string {
    const parts = SEVERITIES.filter((severity) => this.bySeverity.has(severity)).map(
      (severity) => `${severity}: ${this.bySeverity.get(severity)}`,
    );
    return `${counted(this.total, "event")} of this run had no room in the spool, and were dropped with no acknowledgement from the console (${parts.join(", ")}).`;
  }
}
