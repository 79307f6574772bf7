import type { Observation } from "@/lib/events/types";
import { Evaluator } from "@/lib/policy/evaluator";
import { Referee } from "../events/referee";
import { FileAccess } from "./paths/access";
import { PathResolver } from "./paths/resolver";
import { ProcessTable } from "./processes";
import type { Confinement, GateSettings } from "./settings";
import { Listeners } from "./sockets/listeners";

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

  constructor(settings: GateSettings, emit: (event: Observation) => void) {
    this.evaluator = new Evaluator(settings.policy, settings.context);
    this.referee = new Referee(this.evaluator, settings.mode, emit);
    this.confinement = settings.confinement;
    this.paths = new PathResolver(this.table, settings.confinement.namespaces);
    this.files = new FileAccess(settings);
    this.listeners = new Listeners(this.table, settings.context.localAddresses);
  }
}
