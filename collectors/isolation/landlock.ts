import type { Zone } from "@/lib/policy/file-zones";
import { isWithin } from "@/lib/policy/path-map";
import type { Degradation } from "../events/referee";
import { LANDLOCK_ABI } from "../kernel/landlock-abi";
import type { LaunchPlan } from "../launcher/plan";
import { linkStatus } from "../protection/origin";
import { realPath } from "../protection/second-names";
import type { Isolation, IsolationRequest, Level } from "./level";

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

/** Landlock can only grant a writable folder whole. `masked` are the blocked paths that a mount covers. */
export function blockedInWritableGaps({ zones }: IsolationRequest, masked: string[] = []): Degradation[] {
  const isInside = (path: string, folder: string): boolean => path !== folder && isWithin(path, folder);
  const [first, ...others] = pathsOf(zones.unreadable, zones.hidden).filter(
    (path) =>
      zones.writable.some((folder) => isInside(path, folder.path)) &&
      !masked.some((mask) => isWithin(path, mask)) &&
      linkStatus(path) &&
      realPath(path) === path,
  );
  if (!first) return [];
  const paths = others.length > 0 ? `${first} and ${others.length} more lie` : `${first} lies`;
  const message = `${paths} in a writable folder, where only the gate blocks reading, and a job can race the gate.`;
  return [{ id: "blocked_in_writable", message }];
}

export function oldLandlockGaps(abi: number): Degradation[] {
  if (abi >= LANDLOCK_ABI.moves) return [];
  const message = "This kernel's Landlock cannot allow moving a file between folders. Linux 5.19 can.";
  return [{ id: "landlock_moves", message }];
}

function applyLandlock(request: IsolationRequest): Isolation {
  const degradations = [...oldLandlockGaps(request.machine.landlockAbi), ...blockedInWritableGaps(request)];
  return { confines: true, wrapper: [], landlock: landlockPlan(request), namespaces: false, degradations };
}

export const LANDLOCK: Level = { probe: async (machine) => machine.noLandlock ?? applyLandlock };
