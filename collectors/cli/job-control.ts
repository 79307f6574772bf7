import { SIGNAL } from "../linux/constants";
import { readStat } from "../linux/proc/stat";

/** SIGUSR1 is here also because Node would otherwise open a debugger in the collector. */
const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGTSTP"] as const;

/** Makes the collector transparent to signals: the job gets them, and decides what happens. */
export class JobControl {
  private wasAskedToSuspend = false;

  constructor(private readonly passOn: (signal: number) => void) {
    for (const name of PASSED_ON) this.listen(name);
  }

  /** The shell watches the collector and not the job, so the collector must stop when the job has. */
  followSuspension(): void {
    const self = readStat(process.pid);
    const hasTerminal = self !== undefined && self.processGroup === self.terminalForegroundGroup;
    // Follow only a suspension that the user asked for. Otherwise a job could freeze its time limit by stopping itself.
    if (!hasTerminal && !this.wasAskedToSuspend) return;
    this.wasAskedToSuspend = false;
    process.removeAllListeners("SIGTSTP");
    process.kill(process.pid, "SIGTSTP");
    this.listen("SIGTSTP");
    this.passOn(SIGNAL.SIGCONT);
  }

  private listen(name: (typeof PASSED_ON)[number]): void {
    if (SIGNAL[name] === undefined) return;
    process.on(name, () => {
      this.wasAskedToSuspend ||= name === "SIGTSTP";
      this.passOn(SIGNAL[name]);
    });
  }
}
