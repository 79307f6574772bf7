import type { NetworkUse } from "@/lib/console/runs/network";
import type { TreeRow } from "./outline";

export interface NetworkRow
  extends TreeRow, Pick<NetworkUse, "attempts" | "blocked" | "unblocked" | "sent" | "received"> {
  host: string;
  /** Undefined for a host's own row, which sums those below it. */
  use?: NetworkUse;
  label: string;
}

function partsOf({ kind, target }: NetworkUse): { host: string; label: string } {
  if (kind === "dns_query") return { host: target, label: "Lookup" };
  const verb = kind === "net_listen" ? "Listen on" : "Connect to";
  if (target.startsWith("unix:")) return { host: target, label: `${verb} the socket` };
  const [, host = target, port] = /^(.+):(\d+|\*)$/s.exec(target) ?? [];
  if (port === "*") return { host, label: `${verb} ephemeral ports` };
  return { host, label: `${verb} ${port ? `port ${port}` : "an unknown port"}` };
}

/** Hosts keep the order of their first use, so the worst stay first. */
export function networkRows(uses: readonly NetworkUse[]): NetworkRow[] {
  const hosts = new Map<string, NetworkRow[]>();
  for (const use of uses) {
    const { host, label } = partsOf(use);
    const { attempts, blocked, unblocked, sent, received, worst, isNew } = use;
    const rows = hosts.get(host) ?? [];
    const id = String(use.firstSeq);
    rows.push({ id, depth: 1, host, label, use, attempts, blocked, unblocked, sent, received, worst, isNew });
    hosts.set(host, rows);
  }
  return [...hosts].flatMap(([host, rows]) => {
    const sum = (field: "attempts" | "blocked" | "unblocked" | "sent" | "received"): number =>
      rows.reduce((total, row) => total + (row[field] ?? 0), 0);
    const isMetered = rows.some(({ sent, received }) => sent !== null || received !== null);
    const counts = { attempts: sum("attempts"), blocked: sum("blocked"), unblocked: sum("unblocked") };
    const bytes = { sent: isMetered ? sum("sent") : null, received: isMetered ? sum("received") : null };
    return [{ id: `host ${host}`, depth: 0, host, label: host, ...counts, ...bytes }, ...rows];
  });
}
