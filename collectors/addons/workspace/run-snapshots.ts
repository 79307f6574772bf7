import type { Stats } from "node:fs";
import type { PreparedJob, Recording } from "@/collectors/backends/backend";
import { SIGNAL } from "@/collectors/linux/constants";
import type { RunPlan } from "@/collectors/plan/run-plan";
import { sanitiseText } from "@/collectors/recorder/sanitise";
import type { FileChange, RunOutcome } from "@/lib/events/types";
import { messageOf, UserError } from "@/lib/node/system/errors";
import type { Evaluator } from "@/lib/policy/engine/evaluator";
import { counted } from "@/lib/text/counted";
import type { Addon, Attachments } from "../addon";
import { compare, countChanges } from "./compare";
import type { Entry } from "./listing";
import { Pace } from "./pace";
import { changesToSend, type Disclosure } from "./run-changes";
import { gapsOf, takeSnapshot, type SnapshotRequest, type Taken } from "./snapshot";
import { Store } from "./store";
import { withProgress } from "./terminal-progress";

/** Without a limit, one `truncate` to a huge size would keep the collector reading zeros for hours. */
const MAX_HOLE_BYTES = 4 * 2 ** 30;

/** `--snapshot`: the snapshots before and after one run. */
export class RunSnapshots implements Addon {
  /** Opened before the job is confined, since only what exists can be hidden from it. */
  private readonly store = Store.open();
  private stopper = new AbortController();
  private request: Omit<SnapshotRequest, "reason">;
  private before: Taken | undefined;
  /** Files with a second name, which may be a blocked one. */
  private readonly linked = new Set<string>();

  constructor(private readonly plan: RunPlan) {
    const { runId, scratch } = plan;
    if (!scratch) throw new UserError("--snapshot needs a scratch folder. Pass --scratch DIR.");
    const onStatus = (path: string, { nlink }: Stats): unknown => nlink > 1 && this.linked.add(path);
    this.request = { folder: scratch, run_id: runId, onStatus };
  }

  /** Gives up the snapshot that is being taken, if one is. The last is given up only when asked to quit. */
  interrupt(signal: number): void {
    if (signal !== SIGNAL.SIGINT && signal !== SIGNAL.SIGTERM && signal !== SIGNAL.SIGQUIT && this.before)
      return;
    this.stopper.abort(new UserError("The snapshot was interrupted."));
  }

  async begin({ context, register }: PreparedJob): Promise<void> {
    // Listed as running, so that `cleanup` spares its snapshots.
    await register?.();
    const records = context.sealed.filter((path) => path !== this.plan.policy.file);
    this.request.alsoOwn = [...records, context.privateFolder ?? []].flat();
    try {
      this.before = await this.paced((pace) =>
        takeSnapshot(this.store, { ...this.request, reason: "before-run" }, pace),
      );
    } catch (error) {
      // The same signal calls the run off.
      if (this.stopper.signal.aborted) return;
      throw error;
    }
    const [gap, ...others] = gapsOf(this.before.listing);
    const more = others.length > 0 ? ` It lacks ${counted(others.length, "other path")} too.` : "";
    if (gap) this.plan.notice(`The snapshot lacks ${gap.path}: ${gap.message}.${more}`);
  }

  async afterExit({ recorder }: Recording, outcome: RunOutcome): Promise<Attachments> {
    const { store, before } = this;
    if (!before) return {};
    const kept = outcome === "stopped";
    const summary = { before: before.snapshot.id, after: null, kept, added: 0, modified: 0, deleted: 0 };
    let files: FileChange[] = [];
    const request = { ...this.request, quarantined: kept, maxHoleBytes: MAX_HOLE_BYTES };
    try {
      await this.paced(async (pace) => {
        if (kept)
          await store.locked({ shared: true }, pace, async () =>
            store.record({ ...before.snapshot, quarantined: true }),
          );
        const after = await takeSnapshot(store, { ...request, reason: "after-run" }, pace);
        const differences = compare(before.listing, after.listing);
        Object.assign(summary, { after: after.snapshot.id }, countChanges(differences));
        // Texts are compared only for a console to show.
        if (this.plan.link)
          files = await changesToSend(
            differences,
            this.disclosure(recorder.evaluator, [before, after]),
            pace,
          );
      });
    } catch (error) {
      const message = `What the job changed in its folder was not recorded. ${messageOf(error)}`;
      recorder.degrade({ id: "snapshot", message: sanitiseText(message) });
    }
    return { changes: { ...summary, files } };
  }

  private paced<T>(work: (pace: Pace) => Promise<T>): Promise<T> {
    this.stopper = new AbortController();
    return withProgress((options) => work(new Pace({ ...options, signal: this.stopper.signal })));
  }

  /** Finds secrets by their hash, so that a copy of a blocked file under another name is not shown either. */
  private disclosure(evaluator: Evaluator, sides: Taken[]): Disclosure {
    const mayRead = (name: string): boolean =>
      evaluator.judge({ kind: "fs_read", op: "read", path: `${this.request.folder}/${name}`, exists: true })
        .allowed;
    const secrets = new Set<string>();
    for (const entry of sides.flatMap(({ listing }) => [...listing.values()])) {
      if (entry.type === "file" && entry.size > 0 && (this.linked.has(entry.path) || !mayRead(entry.path)))
        secrets.add(entry.hash);
    }
    const isSecret = (entry: Entry | undefined): boolean => entry?.type === "file" && secrets.has(entry.hash);
    return {
      read: (hash) => this.store.readWhole(hash),
      isSecret: ({ before, after }) => isSecret(before) || isSecret(after),
    };
  }
}
