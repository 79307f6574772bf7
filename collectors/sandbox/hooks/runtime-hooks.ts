import { randomBytes } from "node:crypto";
import { chmodSync, cpSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { builtFile } from "@/collectors/linux/built-files";
import { realPath } from "@/collectors/linux/second-names";
import type { Degradation, EventRecorder } from "@/collectors/recorder/event-recorder";
import type { Observation, RunMode } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import type { RunContext } from "@/lib/policy/context";
import type { Policy } from "@/lib/policy/resolve";
import { Channel } from "./channel";
import { deniedCapabilities } from "./gaps";
import { hookVariables, NODE_HOOK, type HookSetup } from "./protocol";
import { Reports } from "./reports";

const POLL_MS = 50;
const MAX_BAD_LINES = 1000;

type Defer = (cleanUp: () => void) => void;

function isOpenToAll(path: string): boolean {
  return (statSync(path).mode & 0o001) !== 0 && (path === "/" || isOpenToAll(dirname(path)));
}

function copyCode(parent: string): string {
  const folder = join(parent, "code");
  cpSync(builtFile("hooks"), folder, { recursive: true, dereference: true });
  return folder;
}

/** The private folder is the one place that every policy and isolation level lets the job use. */
function placeForEnforcement(privateFolder: string, defer: Defer): [string, Channel] {
  // A kept container's private folder is shared by its runs.
  const parent = mkdtempSync(join(privateFolder, "hooks-"));
  defer(() => rmSync(parent, { recursive: true, force: true }));
  return [copyCode(parent), new Channel(join(parent, "reports"))];
}

/**
 * Node refuses to start without a file that it is told to preload, and a dry run's job may empty /tmp, outlive
 * the run, or change its user. So the installed code is used, unless other users could not reach it.
 */
function placeForDryRun(context: RunContext, defer: Defer): [string, Channel] {
  const parent = realPath(mkdtempSync(join(tmpdir(), "audit-")));
  defer(() => rmSync(parent, { recursive: true, force: true }));
  const [installed, isRoot] = [realPath(builtFile("hooks")), process.getuid?.() === 0];
  const folder = isRoot && !isOpenToAll(installed) ? copyCode(parent) : installed;
  // Other users can write to it only if the job tells them its name.
  const channel = new Channel(join(parent, `reports-${randomBytes(16).toString("hex")}`));
  if (isRoot) {
    chmodSync(channel.path, 0o622);
    chmodSync(parent, 0o711);
  }
  // Like its standard streams, these are lent to the job, whatever its policy lists.
  context.stdio.push({ path: channel.path, writable: true }, { path: folder, writable: false });
  return [folder, channel];
}

/** The collector's side of `--runtime-hooks`, for one run. */
export class RuntimeHooks {
  private badLines = 0;
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    readonly setup: HookSetup,
    private readonly channel: Channel,
  ) {}

  static open(policy: Policy, context: RunContext, mode: RunMode, defer: Defer): RuntimeHooks | Degradation {
    try {
      const { privateFolder } = context;
      const [folder, channel] = privateFolder
        ? placeForEnforcement(privateFolder, defer)
        : placeForDryRun(context, defer);
      const refused = mode === "enforce" ? deniedCapabilities(policy) : [];
      const hooks = new RuntimeHooks({ folder, channel: channel.path, refused }, channel);
      defer(() => {
        clearInterval(hooks.timer);
        channel.close();
      });
      statSync(join(folder, NODE_HOOK));
      if (folder.includes(":")) throw new Error(`PYTHONPATH cannot name ${folder}, which has a colon`);
      return hooks;
    } catch (error) {
      const message = `Capabilities are neither enforced nor recorded, because the runtime hooks could not be set up: ${messageOf(error)}`;
      return { id: "no_runtime_hooks", message };
    }
  }

  addTo(environment: Record<string, string>): void {
    Object.assign(environment, hookVariables(this.setup, environment));
  }

  /** Records reports as they come. Gives the function that takes the last of them, once the job has ended. */
  listen(recorder: EventRecorder, emit: (event: Observation) => void): () => void {
    const reports = new Reports(recorder, emit);
    // One chunk at a time, so that a flood cannot keep this thread from the gate's events.
    this.timer = setInterval(() => {
      this.takeChunk(reports, recorder);
      reports.flush();
    }, POLL_MS);
    return () => {
      clearInterval(this.timer);
      while (this.takeChunk(reports, recorder));
      reports.flush(Infinity);
    };
  }

  private takeChunk(reports: Reports, recorder: EventRecorder): boolean {
    const { channel } = this;
    let lines: string[] | undefined;
    try {
      lines = channel.read();
    } catch (error) {
      channel.fail(`it could not be read (${messageOf(error)})`);
    }
    for (const line of lines ?? []) {
      if (reports.take(line) || ++this.badLines < MAX_BAD_LINES) continue;
      channel.fail("it is full of lines that are no reports");
      break;
    }
    const fault = channel.fault ?? (this.badLines > 0 && "it holds a line that is no report");
    if (fault) {
      const message = `Capability events may be missing. The runtime hooks write them to a file, and ${fault}.`;
      recorder.degrade({ id: "runtime_hooks_channel", message });
    }
    return lines !== undefined;
  }
}
