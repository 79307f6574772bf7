import { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { RoutineAttempt } from "@/collectors/recorder/routine";
import type { Observation } from "@/lib/events/types";
import type { Question } from "@/lib/policy/approval";
import { isPrivateTemporary, nameInHome } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import type { Claim } from "../network/claims";
import { Approvals } from "./approvals";
import { Debuggees } from "./debuggees";
import { Dispatcher } from "./dispatcher";
import type { Thread } from "./job-thread";
import { Lifecycle } from "./lifecycle";
import type { Notifications } from "./notifications";
import { FileAccess } from "./paths/access";
import { Broker } from "./paths/broker";
import { PathResolver } from "./paths/resolver";
import { ProcessTable } from "./processes";
import { StagedWrites } from "./protection/staged-writes";
import type { Confinement, GateSettings } from "./settings";
import { Listeners } from "./sockets/listeners";
import { Names } from "./sockets/names";

/** The gate's line to the main thread. */
export interface Outlet {
  emit(event: Observation | RoutineAttempt): void;
  /** Vouches for a socket to the proxy or the resolver. */
  claim(claim: Claim): void;
  /** Puts a question to a reviewer, or with none, takes it back. */
  ask(key: string, question: Question | undefined): void;
  /** Takes in what the main thread has sent, such as the names it has just resolved. */
  catchUp(): void;
}

/** What the handlers of calls share. */
export class Gate {
  readonly evaluator: Evaluator;
  readonly recorder: EventRecorder;
  readonly confinement: Confinement;
  readonly table = new ProcessTable();
  readonly lifecycle: Lifecycle = new Lifecycle(this);
  readonly debuggees: Debuggees = new Debuggees(this);
  readonly dispatcher: Dispatcher = new Dispatcher(this);
  readonly paths: PathResolver;
  readonly files: FileAccess;
  /** Absent in a dry run and under gVisor, where the job makes its own calls. */
  readonly broker: Broker | undefined;
  readonly staged: StagedWrites | undefined;
  /** Set when the job starts, where its filter can have a listener. */
  notifications: Notifications | undefined;
  /** Set when there is a reviewer to ask. */
  readonly approvals: Approvals | undefined;
  readonly standIns: ReadonlyMap<string, string>;
  /** For each link in the job's home to a writable path that is no folder, that path. */
  readonly homeLinks: ReadonlyMap<string, string>;
  readonly listeners: Listeners;
  /** The System V objects that the job made, as `kind id`. */
  readonly ownIpcObjects = new Set<string>();

  readonly names = new Names();
  readonly services: GateSettings["services"];
  readonly maxTasks: number | undefined;
  readonly runtimeHooks: GateSettings["runtimeHooks"];

  constructor(
    settings: GateSettings,
    readonly outlet: Outlet,
  ) {
    this.services = settings.services;
    this.approvals = settings.hasReviewers ? new Approvals(this) : undefined;
    this.maxTasks = settings.maxTasks;
    this.runtimeHooks = settings.runtimeHooks;
    this.evaluator = new Evaluator(settings.policy, settings.context);
    this.recorder = new EventRecorder(this.evaluator, settings.mode, outlet.emit);
    this.confinement = settings.confinement;
    const { context, temporaryRoot, broker } = settings;
    const { namespaces } = settings.confinement;
    const hostPath = (path: string): string =>
      temporaryRoot !== undefined && isPrivateTemporary(path, context) ? temporaryRoot + path : path;
    this.paths = new PathResolver(
      this.table,
      namespaces,
      () => this.evaluator.shapes,
      hostPath,
      temporaryRoot,
    );
    this.files = new FileAccess(settings, hostPath);
    this.broker = broker && new Broker(broker, context, hostPath);
    this.staged = this.broker && new StagedWrites(this.broker);
    this.standIns = new Map(Object.entries(settings.standIns ?? {}));
    const { jobHome, writableFiles = [] } = context;
    const inHome = writableFiles.filter((path) => jobHome && nameInHome(path, context) !== undefined);
    this.homeLinks = new Map(inHome.map((path) => [`${jobHome}/${nameInHome(path, context)}`, path]));
    this.listeners = new Listeners(this.table, settings.context.localAddresses);
  }

  /** A thread that execs takes its leader's id, but keeps a working folder and a umask of its own. */
  expectNewLeader(thread: Thread): void {
    this.paths.folders.working.beginChange(thread);
    this.broker?.umasks.beginChange(thread);
  }

  /** Whether the gate opens files for the job, which takes both the broker and a way to hand a file over. */
  get opensFiles(): boolean {
    return this.broker !== undefined && this.notifications !== undefined;
  }
}
