import { dirname } from "node:path";
import { hasRawBytes } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { DEVICE_FOLDER, type Zone } from "@/lib/policy/file-zones";
import { componentsOf, isWithin, outermostPaths, PathMap, PathSet } from "@/lib/text/path-map";
import { grantFolders, isReal, pathsOf } from "../protection/exception-grants";
import type { IsolationRequest } from "./level";
import { readablePaths, TEMPORARY_FOLDERS } from "./view";

/** Each mount costs start-up time. Any further paths of a kind are guarded as they are without mounts. */
const MAX_MOUNTS_OF_A_KIND = 300;
const MAX_PLACEHOLDERS = 50;

type Sight = "writable" | "read-only" | "masked";

/** Mounts, outermost first. Each overrides those above it. */
export type Layers = Map<string, Sight>;

export interface MountPlan {
  writable: string[];
  devices: string[];
  layers: Layers;
  /** Granted whole for the sake of an excepted path that does not exist yet. */
  widened: string[];
  /** The job's own folders. A mask round one gets no placeholders, since the names there are other jobs'. */
  own: PathSet;
  isMasked(path: string): boolean;
  /** Every file on a writable mount is one that the job may write, and the gate hands it no other. */
  isExact: boolean;
  degradations: Degradation[];
}

const isDevice = (path: string): boolean => isWithin(path, DEVICE_FOLDER);

function mountable(paths: readonly string[]): string[] {
  return [...new Set(paths)].filter((path) => isReal(path) && !hasRawBytes(path)).sort();
}

function chosen(zones: Zone[]): string[] {
  return pathsOf(zones.filter(({ rule }) => rule !== "stdio" && rule !== "common_device"));
}

/**
 * The names that a mask over a blocked folder leaves in place, empty. `cp`, and most scripts, look before
 * they open: were the key not there, they would never make the attempt that a reviewer needs to see.
 */
export function placeholdersOf(folder: string, holes: PathSet): ReturnType<typeof listFolder> {
  const entries = listFolder(folder);
  for (const entry of entries) {
    if (entry.type === "folder" && entries.length < MAX_PLACEHOLDERS)
      entries.push(...listFolder(entry.path).slice(0, MAX_PLACEHOLDERS));
  }
  return entries.slice(0, MAX_PLACEHOLDERS).filter(({ path }) => !hasRawBytes(path) && !holes.covers(path));
}

/** What the job sees at each path, as mounts are laid over each other. */
class Stack {
  readonly layers: Layers = new Map();
  private readonly views = new PathMap<Sight>();

  /** `writable` is mounted first, so every layer lies over it. */
  constructor(private readonly writable: PathSet) {}

  at(path: string): Sight {
    return this.views.nearest(componentsOf(path)) ?? (this.writable.covers(path) ? "writable" : "read-only");
  }

  lay(path: string, view: Sight): void {
    this.layers.set(path, view);
    this.views.set(componentsOf(path), view);
  }
}

/** Landlock holds the job to the folders themselves, so where they are too many their parents can stand in. */
function fewer(folders: string[]): string[] {
  if (folders.length <= MAX_MOUNTS_OF_A_KIND) return folders;
  const deepest = folders.reduce((most, path) => Math.max(most, componentsOf(path).length), 0);
  return fewer(
    outermostPaths(folders.map((path) => (componentsOf(path).length < deepest ? path : dirname(path)))),
  );
}

/** Landlock grants round what a read group withholds, except below the job's own /tmp. */
function withheldToMask(request: IsolationRequest): string[] {
  const { zones, exceptions, machine } = request;
  const listed = new PathSet([...pathsOf(zones.readable), ...exceptions.readable, ...exceptions.writable]);
  const readable = new PathSet(readablePaths(request));
  const unguarded = new PathSet(machine.noLandlock ? ["/"] : TEMPORARY_FOLDERS);
  return mountable(
    pathsOf(zones.withheld).filter(
      (path) =>
        unguarded.covers(path) && readable.covers(path) && !listed.covers(path) && !readable.hasBelow(path),
    ),
  );
}

/** `needed` are the paths that no mask may cover. */
export function planMounts(request: IsolationRequest, needed: string[]): MountPlan {
  const { zones, exceptions, machine } = request;
  const exceptedWrites = new PathSet(exceptions.writable);
  const excepted = new PathSet([...exceptions.readable, ...exceptions.writable]);
  const granted = mountable([...chosen(zones.writable), ...exceptions.writable]);
  const devices = outermostPaths(
    mountable([...chosen(zones.readable), ...exceptions.readable, ...exceptions.writable].filter(isDevice)),
  );

  // Landlock keeps the job from all that it does not grant, and each mount costs start-up time.
  const opened = [...exceptions.awaited.map(({ folder }) => folder), ...TEMPORARY_FOLDERS];
  const granting = new PathSet([...readablePaths(request), ...opened]);
  const mayBeReached = (path: string): boolean =>
    machine.noLandlock !== undefined || granting.covers(path) || granting.hasBelow(path);
  const hidden = mountable(pathsOf(zones.hidden).filter(mayBeReached));
  const unreadable = mountable(pathsOf(zones.unreadable).filter(mayBeReached));
  const secret = [
    ...hidden,
    ...unreadable.filter((path) => !excepted.covers(path)),
    ...withheldToMask(request),
  ];
  const masks = [...new Set([...hidden, ...outermostPaths(secret)])]
    .filter((path) => !isWithin(path, "/proc") && !needed.some((each) => isWithin(each, path)))
    .slice(0, MAX_MOUNTS_OF_A_KIND);
  const masked = new PathSet(masks);
  const unmasked = secret.filter((path) => !masked.covers(path));
  const frozen = [
    ...mountable(pathsOf(zones.sealed)),
    // What an exception lets the job read, it may still not write.
    ...[
      ...unreadable.filter((path) => excepted.covers(path)),
      ...mountable([...request.protectedPaths, ...pathsOf(zones.readOnly)]),
    ].filter((path) => !exceptedWrites.covers(path)),
  ];

  // In a blocked folder that has to be opened, each entry gets a mask of its own.
  const blockedEntries = (folder: string): string[] =>
    masked.covers(folder)
      ? listFolder(folder).flatMap(({ path, type }) => (type === "link" || excepted.covers(path) ? [] : path))
      : [];
  const [open, shut] = [new PathSet(granted), new PathSet([...secret, ...frozen])];
  const { folders: widened, degradations } = grantFolders(exceptions.awaited, {
    hasGate: !machine.noTracing,
    isOpen: (folder) => open.covers(folder) && !shut.covers(folder),
    isSafe(folder) {
      const entries = blockedEntries(folder);
      const isExposed = unmasked.some((path) => isWithin(path, folder) || isWithin(folder, path));
      return !isExposed && entries.length <= MAX_MOUNTS_OF_A_KIND && ![folder, ...entries].some(hasRawBytes);
    },
  });

  const own = mountable(pathsOf(zones.own));
  const exact = outermostPaths([...granted, ...widened].filter((path) => !isDevice(path)));
  const writable = machine.noLandlock ? exact : fewer(exact);
  const reach = new PathSet([...writable, ...devices]);
  const wanted: Layers = new Map();
  const want = (paths: string[], view: Sight): void => paths.forEach((path) => wanted.set(path, view));
  const holes = mountable(exceptions.readable).filter(
    (path) => masked.covers(path) && !exceptedWrites.covers(path),
  );
  want(
    frozen.filter((path) => reach.covers(path) || reach.hasBelow(path)).slice(0, MAX_MOUNTS_OF_A_KIND),
    "read-only",
  );
  want([...masks, ...widened.flatMap(blockedEntries)], "masked");
  want(holes, "read-only");
  want(
    [...mountable(exceptions.writable), ...widened, ...own].filter((path) => !isDevice(path)),
    "writable",
  );

  const stack = new Stack(reach);
  const mayShow = new Set([...holes, ...exceptions.writable, ...widened, ...own]);
  for (const [path, view] of [...wanted].sort(([a], [b]) => a.length - b.length)) {
    const above = stack.at(path);
    const isNeeded =
      above === "masked"
        ? mayShow.has(path)
        : above !== view || (view === "read-only" && reach.hasBelow(path));
    if (isNeeded) stack.lay(path, view);
  }
  const isMasked = (path: string): boolean => stack.at(path) === "masked";
  const isExact =
    !machine.noLandlock &&
    writable === exact &&
    devices.length + widened.length + request.brokered.length === 0 &&
    !exact.some((path) => path === "/" || isWithin(path, "/proc")) &&
    !zones.readOnly.some(({ path, glob }) => glob && (reach.covers(path) || reach.hasBelow(path))) &&
    frozen.every((path) => stack.at(path) !== "writable");
  return {
    writable,
    devices,
    layers: stack.layers,
    widened,
    own: new PathSet(own),
    isMasked,
    isExact,
    degradations,
  };
}
