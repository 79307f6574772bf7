// The entry of the gate's thread. It is started early, and waits here for its settings.
import { parentPort } from "node:worker_threads";
import type { GateSettings } from "./settings";
import { Supervisor } from "./supervisor";

const port = parentPort;
port?.once("message", (settings: GateSettings) => new Supervisor(settings, port).run());
