import type { Job } from "../base/job-runner";
import { runtime } from "../base/runtime";
import { markIncompleteRuns } from "../runs/completeness";
import { sealDueRuns } from "../runs/seals/seal-run";
import { pruneDeliveries } from "../webhooks/prune";
import { webhookSender } from "../webhooks/sender";
import { removeExpiredRuns } from "./retention/remove-expired";

export const JOBS: readonly Job[] = [
  { name: "check the disk", everyMs: 10_000, run: async () => void runtime().disk.state },
  { name: "mark incomplete runs", everyMs: 10_000, run: markIncompleteRuns },
  { name: "remove expired runs", everyMs: 60_000, run: removeExpiredRuns },
  { name: "seal large runs", everyMs: 5000, run: (context) => sealDueRuns(context, runtime().sealKeys) },
  webhookSender(() => runtime().webhookOutlet),
  { name: "prune webhook deliveries", everyMs: 60_000, run: pruneDeliveries },
];
