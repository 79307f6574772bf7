import type { Database } from "@/db/client";
import { within } from "../base/deadline";
import type { Job } from "../base/job-runner";
import { log } from "../base/log";
import type { Outlet } from "../base/runtime";
import { attemptDelivery } from "./attempt";
import { claimNext, findReadyWebhooks, recordOutcome, release } from "./queue";

/** At shutdown, how long an attempt under way may take. One that is cut short may arrive twice. */
const GRACE_MS = 3000;

/** Gives each webhook with something due a lane of its own, so that a slow receiver delays no other. */
export function webhookSender(outlet: () => Outlet | undefined, graceMs = GRACE_MS): Required<Job> {
  const lanes = new Map<string, { cancel: AbortController; ended: Promise<void> }>();
  return {
    name: "send webhooks",
    everyMs: 1000,
    async run({ db, signal }) {
      const through = outlet();
      if (!through) return;
      for (const id of await findReadyWebhooks(db)) {
        if (lanes.has(id)) continue;
        const cancel = new AbortController();
        const ended = sendDue(db, through, id, signal, cancel.signal)
          .catch((err: unknown) =>
            log.warn({ webhook: id, err }, "Sending a webhook stopped, and will resume"),
          )
          .finally(() => lanes.delete(id));
        lanes.set(id, { cancel, ended });
      }
    },
    async finish() {
      const allEnded = Promise.all([...lanes.values()].map(({ ended }) => ended));
      await within(graceMs, allEnded);
      for (const { cancel } of lanes.values()) cancel.abort();
      await allEnded;
    },
  };
}

async function sendDue(
  db: Database,
  outlet: Outlet,
  webhookId: string,
  stopping: AbortSignal,
  cancel: AbortSignal,
): Promise<void> {
  while (!stopping.aborted) {
    const claim = await claimNext(db, webhookId);
    if (!claim) return;
    try {
      await recordOutcome(db, claim, await attemptDelivery(outlet, claim.webhook, claim.delivery, cancel));
    } catch (error) {
      if (!cancel.aborted) throw error;
      // The receiver was not at fault, so the attempt does not count as failed, and another replica may retry at once.
      await release(db, claim);
    }
  }
}
