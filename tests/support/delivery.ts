import { randomUUID } from "node:crypto";
import { Delivery } from "@/collectors/delivery/delivery";

export const range = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** A run's delivery, with made-up events and a note of everything that it reports. */
export function startDelivery(config: { url: string; token: string }, spoolFolder: string) {
  const run = {
    id: randomUUID(),
    analysis_id: "analysis",
    command: ["true"],
    host: "host.test",
    mode: "enforce" as const,
    started_at: new Date().toISOString(),
  };
  const statuses: string[] = [];
  const problems: string[] = [];
  const delivery = new Delivery({
    config,
    spoolFolder,
    run,
    onStatus: (status) => statuses.push(status),
    onProblem: (message) => problems.push(message),
    onLoss({ id, message }) {
      const event = { seq: ++seq, kind: "degradation", path_or_addr: id, severity: "low", message };
      delivery.append([JSON.stringify(event)], false);
    },
  });
  let seq = 0;
  return {
    id: run.id,
    statuses,
    problems,
    emit(count: number, severity = "info") {
      const line = () =>
        JSON.stringify({ seq: ++seq, kind: "fs_read", path_or_addr: `/data/é\n${seq}`, severity });
      delivery.append(Array.from({ length: count }, line), severity === "critical");
    },
    finish: () =>
      delivery.finish({ ...run, finished_at: new Date().toISOString(), exit_code: 0, last_seq: seq }),
  };
}
