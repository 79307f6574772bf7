import fs from "node:fs";
import type { Capability } from "@/lib/events/capabilities";
import { MAX_CHANNEL_BYTES, MAX_COUNT, MAX_TEXT_LENGTH, type HookSetup, type Report } from "../protocol";
import { callSite, type CallSite } from "./call-site";

// Taken now, before a program or its tests can replace them.
const { openSync, writeSync, fstatSync, closeSync } = fs;
const { stringify } = JSON;
const { now } = Date;
const { O_WRONLY, O_APPEND, O_NONBLOCK, O_NOFOLLOW } = fs.constants;

/** Later uses of one thing from one place are counted, and sent at intervals and at exit. */
const SENT_AT_ONCE = 16;
const HOLD_MS = 5000;
const MAX_TALLIES = 2000;

interface Tally {
  report: Report;
  sent: number;
  sentAt: number;
}

export class Reporter {
  private readonly tallies = new Map<string, Tally>();
  private flushesAtExit = false;

  constructor(readonly setup: HookSetup) {}

  refuses(capability: Capability): boolean {
    return this.setup.refused.includes(capability);
  }

  /** Reports a use, and throws if the policy denies it. */
  use(capability: Capability, op: string, target: string, site: CallSite = callSite()): void {
    try {
      const [file, shown] = [site.file?.slice(0, MAX_TEXT_LENGTH), target.slice(0, MAX_TEXT_LENGTH)];
      this.count({ runtime: "node", capability, op, target: shown, file, line: site.line, count: 0 });
    } catch {
      // The channel is gone or full. The collector says so, and the program carries on.
    }
    if (!this.refuses(capability)) return;
    const message = `${op} is denied by the sandbox's policy (capabilities.${capability})`;
    // Libraries that can do without generated code expect what V8 throws when that is switched off.
    const error = capability === "dynamic_code" ? new EvalError(message) : new Error(message);
    throw Object.assign(error, { code: "ERR_ACCESS_DENIED" });
  }

  private count(use: Report): void {
    const keyOf = ({ op, target, file, line }: Report): string => `${op} ${line} ${file}\0${target}`;
    const fits = this.tallies.size < MAX_TALLIES || this.tallies.has(keyOf(use));
    const report = fits ? use : { ...use, target: "", file: undefined, line: undefined };
    const key = keyOf(report);
    const tally = this.tallies.get(key) ?? { report, sent: 0, sentAt: 0 };
    this.tallies.set(key, tally);
    const held = ++tally.report.count;
    if (tally.sent < SENT_AT_ONCE || held >= MAX_COUNT || now() - tally.sentAt >= HOLD_MS)
      return this.send(tally);
    if (this.flushesAtExit) return;
    this.flushesAtExit = true;
    process.on("exit", () => this.flush());
  }

  private flush(): void {
    try {
      for (const tally of this.tallies.values()) if (tally.report.count > 0) this.send(tally);
    } catch {
      // As in `use`.
    }
  }

  /** Opened each time: a descriptor that was kept could be closed by the program, and its number reused. */
  private send(tally: Tally): void {
    const line = `${stringify(tally.report)}\n`;
    tally.report.count = 0;
    tally.sent++;
    tally.sentAt = now();
    const descriptor = openSync(this.setup.channel, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOFOLLOW);
    try {
      if (fstatSync(descriptor).size < MAX_CHANNEL_BYTES) writeSync(descriptor, line);
    } finally {
      closeSync(descriptor);
    }
  }
}
