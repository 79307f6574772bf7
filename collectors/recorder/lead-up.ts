import type { AuditEvent } from "@/lib/events/types";
import { APPROVAL_LIMITS } from "@/lib/policy/approval";
import type { RunLog } from "./run-log";

const LINES_KEPT = 300;

/** Starting a program reads hundreds of files, which would crowd out what the job did. */
function isTelling({ kind, rule, severity, raw_detail }: AuditEvent): boolean {
  if (severity !== "info") return severity !== "low";
  if (kind === "fs_read" || kind === "fs_write")
    return (
      rule === "scratch" &&
      raw_detail?.op !== "metadata" &&
      (kind === "fs_write" || raw_detail?.exists === true)
    );
  return kind === "process_exec" || kind === "net_connect";
}

/** Remembers a run's latest events. They are parsed only when someone asks. */
export class LeadUp {
  private latest: string[] = [];
  private execs: string[] = [];

  constructor(log: RunLog) {
    log.addSink((lines) => {
      this.latest = [...this.latest, ...lines].slice(-LINES_KEPT);
      const execs = lines.filter((line) => line.includes('"kind":"process_exec"'));
      this.execs = [...this.execs, ...execs].slice(-LINES_KEPT);
    });
  }

  /** Oldest first. */
  get events(): AuditEvent[] {
    return [...new Set([...this.execs, ...this.latest])]
      .map((line) => JSON.parse(line) as AuditEvent)
      .filter(isTelling)
      .sort((a, b) => a.seq - b.seq)
      .slice(-APPROVAL_LIMITS.leadUp);
  }

  argvOf(pid: number): string[] | undefined {
    return this.execs.map((line) => JSON.parse(line) as AuditEvent).findLast((event) => event.pid === pid)
      ?.raw_detail?.argv;
  }
}
