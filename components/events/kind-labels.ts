import type { EventKind, RunMode } from "@/lib/events/types";

export const KIND_LABELS: Record<EventKind, string> = {
  fs_read: "File read",
  fs_write: "File write",
  net_connect: "Connection",
  net_listen: "Listener",
  dns_query: "DNS query",
  process_spawn: "Process start",
  process_exec: "Program run",
  process_exit: "Process exit",
  process_depth: "Process depth",
  process_fanout: "Fan-out",
  syscall: "System call",
  resource_limit: "Resource limit",
  capability: "Capability",
  finding: "Finding",
  degradation: "Degradation",
  other: "Other",
};

export const MODE_LABELS: Record<RunMode, string> = { enforce: "Enforced", "dry-run": "Dry run" };
