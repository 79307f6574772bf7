// The entry of the gate's thread. It is started early, and waits here for its settings.
import { parentPort } from "node:worker_threads";
import type { GateReport, GateSettings } from "./settings";
import { Supervisor } from "./supervisor";
import { denyOnlyFilter } from "./traps";

const port = parentPort;
port?.once("message", (settings: GateSettings | "deny-only filter") => {
  if (settings === "deny-only filter") port.postMessage(denyOnlyFilter().toString("base64"));
  else new Supervisor(settings, port).run();
});
port?.postMessage({ type: "loaded" } satisfies GateReport);
