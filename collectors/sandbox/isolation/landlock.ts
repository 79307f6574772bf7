import { LANDLOCK_ABI } from "@/collectors/linux/landlock-abi";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { PathSet } from "@/lib/text/path-map";
import type { LaunchPlan } from "../launcher/plan";
import { grantFolders, isReal, pathsOf } from "../protection/exception-grants";
import type { Isolation, IsolationRequest, Level } from "./level";

/**
 * `widened` are the folders granted whole for the sake of excepted paths that do not exist yet.
 * `temporary` are those, such as /tmp, of which the job has its own.
 */
export function landlockPlan(
  { machine, zones, exceptions }: Pick<IsolationRequest, "machine" | "zones" | "exceptions">,
  widened: string[],
  temporary: string[] = [],
): LaunchPlan["landlock"] {
  const writable = new Set(zones.writable);
  const boundary = {
    readable: pathsOf(zones.readable.filter((zone) => !writable.has(zone))),
    grouped: { readable: pathsOf(zones.grouped), withheld: pathsOf(zones.withheld) },
    listable: zones.readable.flatMap(({ path, glob }) => (glob ? path : [])),
    writable: pathsOf(zones.writable),
    unreadable: pathsOf(zones.unreadable, zones.hidden),
    readOnly: pathsOf(zones.readOnly, zones.sealed),
    excepted: {
      readable: exceptions.readable,
      writable: [...exceptions.writable, ...widened, ...pathsOf(zones.own), ...temporary],
      hidden: pathsOf(zones.hidden),
    },
  };
  return { abi: machine.landlockAbi, boundary };
}

/** Landlock can only grant a writable folder whole. */
export function blockedInWritableGaps(
  { zones, exceptions }: IsolationRequest,
  isMasked: (path: string) => boolean = () => false,
): Degradation[] {
  const writable = new PathSet([...pathsOf(zones.writable), ...exceptions.writable]);
  const excepted = new PathSet([...exceptions.readable, ...exceptions.writable]);
  const blocked = [
    ...pathsOf(zones.unreadable).filter((path) => !excepted.covers(path)),
    ...pathsOf(zones.hidden),
  ];
  const [first, ...others] = [...new Set(blocked)].filter(
    (path) => writable.encloses(path) && !isMasked(path) && isReal(path),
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

function widenForExceptions({
  machine,
  zones,
  exceptions,
}: IsolationRequest): ReturnType<typeof grantFolders> {
  if (exceptions.awaited.length === 0) return { folders: [], degradations: [] };
  const shut = new PathSet(pathsOf(zones.unreadable, zones.hidden, zones.readOnly, zones.sealed));
  const open = new PathSet(pathsOf(zones.writable).filter((path) => !shut.covers(path)));
  const secret = new PathSet(pathsOf(zones.unreadable, zones.hidden).filter(isReal));
  const guarded = new PathSet(
    pathsOf(zones.unreadable, zones.hidden, zones.readOnly, zones.sealed).filter(isReal),
  );
  return grantFolders(exceptions.awaited, {
    hasGate: !machine.noTracing,
    isOpen: (folder) => open.covers(folder),
    isSafe: (folder) => !secret.covers(folder) && !guarded.hasBelow(folder),
  });
}

function applyLandlock(request: IsolationRequest): Isolation {
  const widened = widenForExceptions(request);
  const degradations = [
    ...oldLandlockGaps(request.machine.landlockAbi),
    ...blockedInWritableGaps(request),
    ...widened.degradations,
  ];
  return {
    confines: true,
    wrapper: [],
    landlock: landlockPlan(request, widened.folders),
    namespaces: false,
    degradations,
  };
}

export const LANDLOCK: Level = { probe: async (machine) => machine.noLandlock ?? applyLandlock };
