import type { Zone } from "@/lib/policy/file-zones";
import { isWithin } from "@/lib/policy/path-map";
import type { Degradation } from "../events/referee";
import { LANDLOCK_ABI } from "../kernel/landlock-abi";
import type { LaunchPlan } from "../launcher/plan";
import { linkStatus } from "../protection/origin";
import type { IsolationRequest, Level } from "./level";

const pathsOf = (...zones: Zone[][]): string[] => [...new Set(zones.flat().map(({ path }) => path))];

export function landlockPlan({ machine, zones }: IsolationRequest): LaunchPlan["landlock"] {
  const boundary = {
    readable: pathsOf(zones.readable.filter((zone) => !zones.writable.includes(zone))),
    writable: pathsOf(zones.writable),
    unreadable: pathsOf(zones.unreadable, zones.hidden),
    readOnly: pathsOf(zones.readOnly, zones.sealed),
  };
  return { abi: machine.landlockAbi, boundary };
}

/** The existing blocked paths that lie in a writable folder, which Landlock can only grant whole. */
export function blockedInWritable({ zones }: IsolationRequest): string[] {
  return pathsOf(zones.unreadable, zones.hidden).filter(
    (path) =>
      zones.writable.some((folder) => folder.path !== path && isWithin(path, folder.path)) &&
      linkStatus(path),
  );
}

export function oldLandlockGaps(abi: number): Degradation[] {
  if (abi >= LANDLOCK_ABI.moves) return [];
  const message = "This kernel's Landlock cannot allow moving a file between folders. Linux 5.19 can.";
  return [{ id: "landlock_moves", message }];
}

export const LANDLOCK: Level = {
  name: "landlock",
  obstacle: (machine) => machine.noLandlock,
  prepare(request) {
    const degradations = oldLandlockGaps(request.machine.landlockAbi);
    const [first, ...others] = blockedInWritable(request);
    if (first) {
      const paths = others.length > 0 ? `${first} and ${others.length} more lie` : `${first} lies`;
      const message = `${paths} in a writable folder, where only the gate blocks reading, and a job can race the gate.`;
      degradations.push({ id: "blocked_in_writable", message });
    }
    return { wrapper: [], landlock: landlockPlan(request), namespaces: false, degradations };
  },
};
