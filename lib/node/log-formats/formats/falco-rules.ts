import type { WriteOp } from "@/lib/policy/attempt";

export type OpenOp = WriteOp | "read";

/**
 * Falco's stock rules print neither the flags nor the direction of an open, but the condition of each of these
 * fixes it. A rule that matches both directions, such as "Privileged Container Device Access", is not listed.
 */
const STOCK_RULES: [OpenOp, string[]][] = [
  [
    "read",
    [
      "Backdoored library loaded into SSHD (CVE-2024-3094)",
      "Directory traversal monitored file read",
      "Exfiltrating Artifacts via Kubernetes Control Plane",
      "Read environment variable from /proc files",
      "Read sensitive file trusted after startup",
      "Read sensitive file untrusted",
      "Read Shell Configuration File",
      "Read ssh information",
    ],
  ],
  [
    "write",
    [
      "Adding ssh keys to authorized_keys",
      "Detect release_agent File Container Escapes",
      "Modify Container Entrypoint",
      "Modify Shell Configuration File",
      "Schedule Cron Jobs",
      "Update Package Repository",
      "Write below binary dir",
      "Write below etc",
      "Write below monitored dir",
      "Write below root",
      "Write below rpm database",
    ],
  ],
  ["truncate", ["Clear Log Activities", "Delete or rename shell history"]],
  [
    "create",
    [
      "Container Drift Detected (open+create)",
      "Create files below dev",
      "Create Hidden Files or Directories",
    ],
  ],
];

const OPS = new Map(STOCK_RULES.flatMap(([op, rules]) => rules.map((rule) => [rule.toLowerCase(), op])));

/** What an open did, if this stock rule matched it. */
export const openOpOfRule = (rule: string): OpenOp | undefined => OPS.get(rule.trim().toLowerCase());
