import type { Observation } from "@/lib/events/types";
import { Evaluator } from "@/lib/policy/evaluator";
import { Referee } from "../events/referee";
import type { Claim } from "../network/claims";
import { FileAccess } from "./paths/access";
import { PathResolver } from "./paths/resolver";
import { ProcessTable } from "./processes";
import type { Confinement, GateSettings } from "./settings";
import { Listeners } from "./sockets/listeners";
import { Names } from "./sockets/names";

/** The gate's line to the main thread. */
export interface Outlet {
  emit(event: Observation): void;
  /** Vouches for a socket to the proxy or the resolver. */
  claim(claim: Claim): void;
  /** Takes in what the main thread has sent, such as the names it has just resolved. */
  catchUp(): void;
}

/** What the handlers of calls share. */
export class Gate {
  readonly evaluator: Evaluator;
  readonly referee: Referee;
  readonly confinement: Confinement;
  readonly table = new ProcessTable();
  readonly paths: PathResolver;
  readonly files: FileAccess;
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
    this.maxTasks = settings.maxTasks;
    this.runtimeHooks = settings.runtimeHooks;
    this.evaluator = new Evaluator(settings.policy, settings.context);
    this.referee = new Referee(this.evaluator, settings.mode, outlet.emit);
    this.confinement = settings.confinement;
    this.paths = new PathResolver(this.table, settings.confinement.namespaces);
    this.files = new FileAccess(settings);
    this.listeners = new Listeners(this.table, settings.context.localAddresses);
  }
}
