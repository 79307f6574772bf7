import { accessSync, constants, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin, outermostPaths, PathSet } from "@/lib/policy/path-map";
import { placeholderFile } from "../built-files";
import { isReal, pathsOf } from "../isolation/exception-grants";
import type { IsolationRequest } from "../isolation/level";
import { placeholdersOf, type MountPlan } from "../isolation/mounts";
import { linkStatus } from "../protection/origin";
import { realPath } from "../protection/second-names";

export interface Mount {
  /** On the host. A mask has none until `withMasks`. */
  source?: string;
  target: string;
  writable: boolean;
}

/** An image has its own of these, whatever the policy allows of the host's. */
const IMAGES_OWN =
  /^\/(tmp|var|var\/tmp|home|root|opt)?$|^\/(usr|lib\w*|s?bin|etc|proc|sys|dev|run|boot)(\/|$)/;

const bind = (path: string, writable: boolean): Mount => ({ source: path, target: path, writable });

/** Another user's, and closed to this one. A runtime with no root cannot mount over it, and need not. */
function isShutAlready(path: string): boolean {
  if (linkStatus(path)?.uid === process.getuid?.()) return false;
  return [constants.R_OK, constants.W_OK, constants.X_OK].every((right) => {
    try {
      accessSync(path, right);
      return false;
    } catch {
      return true;
    }
  });
}

/** Outermost first. Every path is where the host has it, so a policy means the same in there. */
export function mountsFor(
  plan: MountPlan,
  { zones, exceptions }: IsolationRequest,
  hasImage: boolean,
): Mount[] {
  const layers = [...plan.layers]
    .filter(([path]) => !isShutAlready(path))
    .map(([target, view]) =>
      view === "masked" ? { target, writable: false } : bind(target, view === "writable"),
    );
  if (!hasImage) return [...plan.writable.map((path) => bind(path, true)), ...layers];

  const own = new PathSet(
    pathsOf(zones.writable.filter(({ rule }) => rule === "scratch" || rule === "private_folder")),
  );
  const isData = (path: string): boolean => own.covers(path) || (!IMAGES_OWN.test(path) && isReal(path));
  const named = [...pathsOf(zones.writable), ...exceptions.writable, ...plan.widened].filter(isData);
  const writable = new PathSet(named);
  const allowed = new PathSet(pathsOf(zones.readable));
  const inputs = [...pathsOf(zones.readable.filter(({ rule }) => rule !== "stdio")), ...exceptions.readable];
  if (allowed.covers(process.cwd())) inputs.push(process.cwd());
  const readable = outermostPaths(inputs.filter((path) => isData(path) && !writable.covers(path)));
  const shown = new PathSet([...named, ...readable]);
  const roots = [
    ...readable.map((path) => bind(path, false)),
    ...outermostPaths(named).map((path) => bind(path, true)),
  ];
  // A layer replaces a root at the same path, and a root under a mask stays hidden.
  const laid = layers.filter(({ target }) => shown.covers(target));
  const visible = roots.filter(
    ({ target }) => !plan.isMasked(target) && !laid.some((layer) => layer.target === target),
  );
  return [...visible, ...laid].sort((a, b) => a.target.length - b.target.length);
}

function makePlace(path: string, isFolder: boolean): void {
  mkdirSync(isFolder ? path : dirname(path), { recursive: true });
  if (!isFolder) writeFileSync(path, "");
}

/** Makes each mask in `folder`: the blocked path's names with nothing in them, and a place for each mount below it. */
export function withMasks(mounts: Mount[], folder: string): Required<Mount>[] {
  const isFolder = (path: string): boolean => linkStatus(path)?.isDirectory() ?? false;
  return mounts.map(({ source, target, writable }, index) => {
    if (source !== undefined) return { source, target, writable };
    const holes = mounts.filter((mount) => mount.target !== target && isWithin(mount.target, target));
    if (holes.length === 0 && !isFolder(target)) return { source: placeholderFile(), target, writable };
    const mask = join(folder, `mask-${index}`);
    const inMask = (path: string): string => mask + path.slice(target.length);
    const names = placeholdersOf(target, new PathSet(holes.map((hole) => hole.target)));
    mkdirSync(mask, { recursive: true });
    for (const { path } of names) makePlace(inMask(path), isFolder(path));
    for (const hole of holes) makePlace(inMask(hole.target), isFolder(realPath(hole.source ?? hole.target)));
    return { source: mask, target, writable };
  });
}
