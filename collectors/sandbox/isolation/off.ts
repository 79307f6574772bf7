import type { Isolation, Level } from "./level";

export const UNCONFINED: Isolation = {
  confines: false,
  wrapper: [],
  landlock: undefined,
  namespaces: false,
  degradations: [{ id: "isolation_off", message: "Nothing is blocked or hidden from the job." }],
};

export const OFF: Level = { probe: async () => () => UNCONFINED };
