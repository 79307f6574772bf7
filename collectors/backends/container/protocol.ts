/**
 * The collector and its part inside an container speak HTTP/2 over that part's stdin and stdout, which is all that
 * every engine passes on. So the job's streams and each connection get flow control of their own.
 */
import type { Duplex } from "node:stream";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import type { JobEnd } from "@/collectors/sandbox/gate/settings";
import type { HookSetup } from "@/collectors/sandbox/hooks/protocol";
import type { ContainerLevel } from "@/lib/events/isolation-levels";
import type { Limits } from "@/collectors/sandbox/limits/flags";
import type { Claim } from "@/collectors/sandbox/network/claims";
import type { Observation, RunMode } from "@/lib/events/types";
import { lineSplitter } from "@/lib/node/system/text-lines";
import type { RunContext } from "@/lib/policy/context";
import type { Policy } from "@/lib/policy/resolve";

/** The inside opens every stream. */
export const STREAM = {
  control: "/control",
  stdin: "/0",
  stdout: "/1",
  stderr: "/2",
  connection: "/tcp",
} as const;
/** On a connection's stream: its `Claim`, as JSON in a URL's escapes. */
export const CLAIM_HEADER = "claim";

export const SESSION_OPTIONS = { maxSessionMemory: 256, settings: { initialWindowSize: 2 ** 18 } };

export interface Preparation {
  level: ContainerLevel;
  mode: RunMode;
  policy: Policy;
  /** As on the host. */
  context: RunContext;
  /** The command that starts Node in there. */
  node: string[];
  folder: string;
  /** The repositories and writable folders that are there before the run. */
  oldPaths: string[];
  /** Granted whole for the sake of an exception. */
  widened: string[];
  limits: Limits;
}

export interface Readiness {
  /** The links that the policy's paths lead through in there. */
  aliases: RunContext["aliases"];
  matches: RunContext["matches"];
  proxyPort: number;
  /** What the cgroup says that the kernel will enforce. */
  held: Limits;
  hasLandlock: boolean;
  degradations: Degradation[];
}

export interface ContainerJob {
  argv: string[];
  environment: string[];
  standIns?: Record<string, string>;
  runtimeHooks?: HookSetup;
}

export type Order =
  | ({ type: "prepare" } & Preparation)
  /** `isOneStream`: stdout and stderr end up together, so one pipe keeps their order. */
  | ({ type: "start"; isOneStream: boolean } & ContainerJob)
  | { type: "stop" }
  | { type: "pause"; isPaused: boolean }
  | { type: "signal"; signal: number }
  | { type: "names"; host: string; addresses: string[] }
  | { type: "answer"; id: number; packet: string };

export type Report =
  | ({ type: "ready" } & Readiness)
  | { type: "refused"; reason: string }
  | { type: "pause obeyed" }
  | { type: "events"; events: Observation[] }
  | { type: "query"; id: number; packet: string; claim: Claim }
  /** "exited" comes first, while the job's output may still be on its way. */
  | { type: "exited"; end: JobEnd }
  | { type: "ended"; end: JobEnd };

/** One message a line. */
export class Messages<Sent, Received> {
  constructor(
    private readonly stream: Duplex,
    onMessage: (message: Received) => void,
  ) {
    const split = lineSplitter();
    stream
      .on("error", () => undefined)
      .on("data", (chunk: Buffer) => {
        try {
          for (const line of split(chunk)) onMessage(JSON.parse(line) as Received);
        } catch (error) {
          stream.destroy(error as Error);
        }
      });
  }

  /** Settles when it has been passed on, or never can be. */
  send(message: Sent): Promise<void> {
    const line = JSON.stringify(message);
    return new Promise((resolve) =>
      this.stream.writable ? this.stream.write(`${line}\n`, () => resolve()) : resolve(),
    );
  }
}

/** Joins two connections, each of whose directions can end by itself. */
export function splice(first: Duplex, second: Duplex): void {
  for (const [from, to] of [
    [first, second],
    [second, first],
  ] as const) {
    from.pipe(to);
    from.on("error", () => to.destroy()).once("close", () => from.readableEnded || to.destroy());
  }
}
