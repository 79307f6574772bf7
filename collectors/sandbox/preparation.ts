export interface PreparationHooks {
  notice(line: string): void;
  /** Registers something to undo when the run is over, however it ends. */
  defer(cleanUp: () => unknown): void;
  /** Fires when the run is called off. */
  signal?: AbortSignal;
}
