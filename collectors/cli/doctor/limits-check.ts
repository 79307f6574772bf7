import { LIMIT_NAMES } from "@/collectors/sandbox/limits/cgroup";
import { Manager, NoManager } from "@/collectors/sandbox/limits/systemd";
import { check, type Check } from "./checks";

const TRIAL_LIMITS = { memoryBytes: 2 ** 30, cpuPercent: 100, maxTasks: 100 };
const CONTROLLERS = { memoryBytes: "memory", cpuPercent: "cpu", maxTasks: "pids" };

export function limitsCheck(): Check {
  const result = (gap: string | undefined, works: string, fix: string): Check =>
    check("limits", "Kernel enforces limits", gap, works, fix);
  try {
    const manager = new Manager();
    const { limits } = manager.tryLimits(TRIAL_LIMITS);
    const missing = LIMIT_NAMES.filter((name) => !limits[name]).map((name) => CONTROLLERS[name]);
    const name = `systemd's ${manager.kind} manager`;
    return result(
      missing.length > 0 ? `${name} lacks these cgroup v2 controllers: ${missing.join(", ")}` : undefined,
      `memory, CPU and tasks, through ${name}`,
      manager.kind === "user"
        ? "Set Delegate=cpu memory pids with `systemctl edit user@.service`, on a system with cgroup v2."
        : "Boot with systemd.unified_cgroup_hierarchy=1, and without cgroup_disable=.",
    );
  } catch (error) {
    if (!(error instanceof NoManager)) throw error;
    return result(
      `${error.message}, so memory is sampled, the gate counts tasks and --cpu is not enforced`,
      "",
      "Run under systemd (as an ordinary user, after `loginctl enable-linger`), or set limits on the container.",
    );
  }
}
