import type { RunOrigin } from "@/collectors/linux/origin";
import type { Ending, Usage } from "@/collectors/linux/wait";
import type { RoutineAttempt } from "@/collectors/recorder/routine";
import type { Observation, RunMode, RunResources } from "@/lib/events/types";
import type { ApprovalDecision, Question } from "@/lib/policy/approval";
import type { RunContext } from "@/lib/policy/context";
import type { Policy } from "@/lib/policy/resolve";
import type { HookSetup } from "../hooks/protocol";
import type { LaunchFailure, LaunchPlan, Starter } from "../launcher/plan";
import type { Claim } from "../network/claims";
import type { BrokerPlan } from "./paths/broker";

/** What the kernel holds the job to, and so what the gate need not do itself. */
export interface Confinement {
  /** The job has its own PID and IPC namespaces, `/proc` and `/dev`. */
  namespaces: boolean;
  /** 0 without Landlock. */
  landlockAbi: number;
  /** `pidfd_getfd` works, so the gate can make socket calls on the job's behalf. */
  borrowsSockets: boolean;
  /** The job and the gate share mounts of their own, `/dev` among them, so the gate cannot see the host's files. */
  ownMounts?: boolean;
  /** The job has a network of its own, so even an allowed address is reached through the proxy. */
  ownNetwork?: boolean;
  /** The kernel is gVisor's, which delays a signal that arrives during a ptrace stop, and rejects AT_NO_AUTOMOUNT. */
  emulatedKernel?: boolean;
}

export interface GateSettings {
  mode: RunMode;
  policy: Policy;
  context: RunContext;
  confinement: Confinement;
  origin: RunOrigin;
  /** Blocked files that have a second name, by device and inode. */
  hardLinks: Record<string, string>;
  /** The host's folder below which the job's own /tmp and /var/tmp lie, unless the gate sees them as the job does. */
  temporaryRoot?: string;
  broker?: BrokerPlan;
  /** For each of the host's files, the copy that the job opens in its place. */
  standIns?: Record<string, string>;
  /** The ports of the run's proxy and resolver. A dry run has neither. */
  services?: { proxy: number; resolverUdp: number; resolverTcp: number };
  /** The main thread takes questions. */
  hasReviewers?: boolean;
  maxTasks?: number;
  runtimeHooks?: HookSetup;
  starter: Starter;
  launch: LaunchPlan;
  /** Holds the number of event batches that the main thread has not yet taken. */
  backlog: Int32Array;
}

export type GateRequest =
  | { type: "stop" }
  | { type: "pause"; isPaused: boolean }
  | { type: "answer"; key: string; decision: ApprovalDecision | undefined }
  | { type: "names"; host: string; addresses: string[] }
  /** Pass on a signal that the collector got, unless the job got it too, as it does from a terminal. */
  | { type: "signal"; signal: number; receivedAt: number };

export interface JobEnd {
  /** How the job's main process ended. Undefined if the job never got that far. */
  ending?: Ending;
  /** Why the job could not be started. */
  failure?: LaunchFailure;
  usage?: Usage & { peakProcesses: number };
  /** The gate made every write for the job, so whatever else has changed is not the job's doing. */
  madeEveryWrite?: boolean;
  /** The job has ended, but only its parent can learn its status. */
  hasNoStatus?: boolean;
  /** The collector stopped watching, and nothing that it learns afterwards has stopped the job. */
  isLeftRunning?: boolean;
  resources?: RunResources;
}

export type GateReport =
  | { type: "loaded" }
  | { type: "events"; events: (Observation | RoutineAttempt)[] }
  | { type: "processes"; pids: number[] }
  | { type: "claim"; claim: Claim }
  | { type: "question"; key: string; question: Question | undefined }
  | { type: "suspended" }
  | { type: "pause" }
  | { type: "ended"; end: JobEnd };
