import type { Degradation } from "@/collectors/recorder/event-recorder";
import type { RunContext } from "@/lib/policy/context";
import type { FileZones } from "@/lib/policy/file-zones";
import type { LaunchPlan } from "../launcher/plan";
import type { ExceptionGrants } from "../protection/exception-grants";

/** What this machine offers. Each `no...` says why something is missing. */
export interface Machine {
  /** 0 without Landlock. */
  landlockAbi: number;
  /** No system call can be made from here at all. */
  noKernelAccess?: string;
  noLandlock?: string;
  noTracing?: string;
  noBorrowing?: string;
}

/** What one run needs kept apart. */
export interface IsolationRequest {
  machine: Machine;
  zones: FileZones;
  exceptions: ExceptionGrants;
  /** The protected paths that exist in writable folders. */
  protectedPaths: string[];
  /** The folders in which the gate writes for the job; see gate/paths/broker.ts. */
  brokered: string[];
  /** Further paths that must keep their meaning under a private /tmp: the home, the working folder, sockets. */
  named: string[];
  /** Holds what the job is to see as /tmp and /var/tmp. */
  root: string;
}

export interface Isolation {
  /** False when the job is only watched from outside: no launcher, no gate. */
  confines: boolean;
  /** Commands that the launcher is run under, outermost first. */
  wrapper: string[];
  landlock: LaunchPlan["landlock"];
  /** The job gets its own PID and IPC namespaces, `/proc` and `/dev`. */
  namespaces: boolean;
  hasExactMounts?: LaunchPlan["hasExactMounts"];
  privateTemporary?: RunContext["privateTemporary"];
  degradations: Degradation[];
}

/** One way of containing a job. */
export interface Level {
  /** Why it does not work on this machine, or else how to apply it. Programs in `writable` are not trusted. */
  probe(machine: Machine, writable: string[]): Promise<string | ((request: IsolationRequest) => Isolation)>;
}
