import { checkConsole } from "@/collectors/delivery/client";
import { readConsoleConfig } from "@/collectors/delivery/config";
import { LANDLOCK_ABI } from "@/collectors/linux/landlock-abi";
import { BWRAP } from "@/collectors/sandbox/isolation/bwrap";
import type { Machine } from "@/collectors/sandbox/isolation/level";
import { messageOf } from "@/lib/node/system/errors";

export interface Check {
  id: string;
  title: string;
  ok: boolean;
  detail: string;
  /** How to get what is missing. */
  fix?: string;
}

/** `gap` says why it is missing, if it is. */
export function check(id: string, title: string, gap: string | undefined, works: string, fix: string): Check {
  return gap === undefined
    ? { id, title, ok: true, detail: works }
    : { id, title, ok: false, detail: gap, fix };
}

export function kernelChecks(machine: Machine): Check[] {
  const abi = machine.landlockAbi;
  const since = (needed: number, consequence: string): string | undefined =>
    machine.noLandlock ?? (abi < needed ? `Landlock ABI ${abi} lacks it, so ${consequence}` : undefined);
  return [
    check(
      "gate",
      "Record every attempt",
      machine.noTracing,
      "seccomp and ptrace work",
      "Allow ptrace of child processes: kernel.yama.ptrace_scope of 0 or 1, and no seccomp profile that denies it.",
    ),
    check(
      "landlock",
      "Confine files",
      machine.noLandlock,
      `Landlock ABI ${abi}`,
      "Use Linux 5.19 or later, with landlock in the lsm= boot parameter.",
    ),
    check(
      "landlock_truncation",
      "Kernel guards truncation",
      since(LANDLOCK_ABI.truncation, "the gate truncates for the job and withholds openat2"),
      "by Landlock",
      "Use Linux 6.2 or later.",
    ),
    check(
      "landlock_signals",
      "Kernel confines signals",
      since(LANDLOCK_ABI.signals, "the gate checks each signal"),
      "by Landlock",
      "Use Linux 6.12 or later.",
    ),
    check(
      "socket_calls",
      "Race-free network rules",
      machine.noBorrowing,
      "the gate makes socket calls for the job",
      "Allow pidfd_getfd. In Docker: --cap-add SYS_PTRACE.",
    ),
  ];
}

export async function bwrapCheck(machine: Machine): Promise<Check> {
  const found = await BWRAP.probe(machine, [process.cwd()]);
  return check(
    "bwrap",
    "Private mounts and processes",
    typeof found === "string" ? found : undefined,
    "bubblewrap works",
    "Install the bubblewrap package, and allow it user namespaces (on Ubuntu 24.04, by an AppArmor profile).",
  );
}

export async function consoleCheck(): Promise<Check> {
  const result = (gap: string | undefined, works = ""): Check =>
    check(
      "console",
      "Report to a console",
      gap,
      works,
      "Start `sandbox-audit serve`, or set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.",
    );
  try {
    const config = readConsoleConfig();
    if (!config) return result("none is configured, so runs are offline");
    const { ok, message } = await checkConsole(config);
    return result(ok ? undefined : message, message);
  } catch (error) {
    return result(messageOf(error));
  }
}
