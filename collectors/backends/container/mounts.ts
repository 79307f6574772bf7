import { accessSync, constants, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { placeholderFile } from "@/collectors/linux/built-files";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import type { IsolationRequest } from "@/collectors/sandbox/isolation/level";
import { placeholdersOf, type MountPlan } from "@/collectors/sandbox/isolation/mounts";
import { planView, TEMPORARY_FOLDERS, type View } from "@/collectors/sandbox/isolation/view";
import { isReal, pathsOf } from "@/collectors/sandbox/protection/exception-grants";
import { succeeds } from "@/lib/node/system/errors";
import { isWithin, outermostPaths, PathSet } from "@/lib/text/path-map";

export interface Mount {
  /** On the host. A mask has none until `withMasks`. */
  source?: string;
  target: string;
  writable: boolean;
  /** For a mask: what it holds, in place of the blocked folder's own names. */
  contents?: Pick<View, "folders" | "links">;
}

export type BoundMount = Required<Omit<Mount, "contents">>;

interface JobMounts {
  /** Outermost first. Every path is where the host has it, so a policy means the same in there. */
  mounts: Mount[];
  privateTemporary: View["privateTemporary"];
}

/** An image has its own of these, whatever the policy allows of the host's. */
const IMAGES_OWN =
  /^\/(tmp|var|var\/tmp|home|root|opt)?$|^\/(usr|lib\w*|s?bin|etc|proc|sys|dev|run|boot)(\/|$)/;

const bind = (path: string, writable: boolean): Mount => ({ source: path, target: path, writable });

const isFolder = (path: string): boolean => linkStatus(path)?.isDirectory() ?? false;

/** Another user's, and closed to this one. A runtime with no root cannot mount over it, and need not. */
function isShutAlready(path: string): boolean {
  if (linkStatus(path)?.uid === process.getuid?.()) return false;
  return [constants.R_OK, constants.W_OK, constants.X_OK].every(
    (right) => !succeeds(() => accessSync(path, right)),
  );
}

const outermostFirst = (mounts: Mount[]): Mount[] => mounts.sort((a, b) => a.target.length - b.target.length);

function layersOf({ layers, own }: MountPlan): Mount[] {
  return [...layers]
    .filter(([path]) => !isShutAlready(path))
    .map(([target, sight]) => {
      if (sight !== "masked") return bind(target, sight === "writable");
      return {
        target,
        writable: false,
        contents: own.hasBelow(target) ? { folders: [], links: [] } : undefined,
      };
    });
}

/** Docker would make the `mountPoints` in them as root, and an ordinary user could not remove those afterwards. */
function ownTemporary(folders: string[], root: string, mountPoints: string[] = []): Mount[] {
  for (const folder of folders) {
    const isNew = mkdirSync(root + folder, { recursive: true, mode: 0o700 }) !== undefined;
    // In a kept container's folder an earlier job may have left links, which must not be followed here.
    for (const path of isNew ? mountPoints : [])
      if (isWithin(path, folder)) makePlace(root + path, isFolder(realPath(path)));
  }
  return folders.map((target) => ({ source: root + target, target, writable: true }));
}

/** For gVisor over the host's files. It has no Landlock, so whatever the job may not read is left out. */
export function mountsOverHost(plan: MountPlan, request: IsolationRequest, needed: string[]): JobMounts {
  const view = planView(request, { writable: plan.writable, needed, emptiesAll: true });
  const layers = layersOf(plan);
  const present = new PathSet([...view.shown, ...plan.writable]);
  const emptied = new PathSet(view.emptied);
  const mounts = [
    ...ownTemporary(view.privateTemporary.folders, request.root),
    ...view.emptied.map((target) => {
      const folders = view.folders.filter((path) => isWithin(path, target));
      const links = view.links.filter(({ path }) => isWithin(path, target));
      return { target, writable: false, contents: { folders, links } };
    }),
    ...view.shown.map((path) => bind(path, false)),
    ...plan.writable.map((path) => bind(path, true)),
  ].filter(({ target }) => !layers.some((layer) => layer.target === target));
  // A read-only layer over something that is left out would bring that back.
  const laid = layers.filter(
    ({ source, target }) => !source || present.covers(target) || !emptied.covers(target),
  );
  return { mounts: outermostFirst([...mounts, ...laid]), privateTemporary: view.privateTemporary };
}

/** An image brings its own system, so only the job's data is mounted. */
export function mountsInImage(plan: MountPlan, { zones, exceptions, root }: IsolationRequest): JobMounts {
  const layers = layersOf(plan);
  const own = new PathSet(
    pathsOf(
      zones.own,
      zones.writable.filter(({ rule }) => rule === "scratch"),
    ),
  );
  const isData = (path: string): boolean => own.covers(path) || (!IMAGES_OWN.test(path) && isReal(path));
  const named = [...pathsOf(zones.writable), ...exceptions.writable, ...plan.widened].filter(isData);
  const writable = new PathSet(named);
  const allowed = new PathSet(pathsOf(zones.readable));
  const found = zones.grouped.filter(({ entry }) => entry === "repository" || entry === "program");
  const inputs = [
    ...pathsOf(
      zones.readable.filter(({ rule }) => rule !== "stdio"),
      found,
    ),
    ...exceptions.readable,
  ];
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
  const targets = [...visible, ...laid].map(({ target }) => target);
  const folders = TEMPORARY_FOLDERS.filter((folder) => !targets.includes(folder));
  const shared = [...new Set(targets.flatMap((path) => /^(\/var)?\/tmp\/[^/]+/.exec(path)?.[0] ?? []))];
  const mounts = outermostFirst([...ownTemporary(folders, root, targets), ...visible, ...laid]);
  return { mounts, privateTemporary: { folders, shared } };
}

function makePlace(path: string, asFolder: boolean): void {
  mkdirSync(asFolder ? path : dirname(path), { recursive: true });
  if (!asFolder) writeFileSync(path, "");
}

/** Makes each mask in `folder`: the blocked path's names with nothing in them, and a place for each mount below it. */
export function withMasks(mounts: Mount[], folder: string): BoundMount[] {
  return mounts.map(({ source, target, writable, contents }, index) => {
    if (source !== undefined) return { source, target, writable };
    const holes = mounts.filter((mount) => mount.target !== target && isWithin(mount.target, target));
    if (holes.length === 0 && !isFolder(target)) return { source: placeholderFile(), target, writable };
    const mask = join(folder, `mask-${index}`);
    const inMask = (path: string): string => mask + path.slice(target.length);
    const names = contents ? [] : placeholdersOf(target, new PathSet(holes.map((hole) => hole.target)));
    mkdirSync(mask, { recursive: true });
    for (const { path } of names) makePlace(inMask(path), isFolder(path));
    for (const path of contents?.folders ?? []) makePlace(inMask(path), true);
    for (const link of contents?.links ?? [])
      if (!linkStatus(inMask(link.path))) symlinkSync(link.target, inMask(link.path));
    for (const hole of holes) makePlace(inMask(hole.target), isFolder(realPath(hole.source ?? hole.target)));
    return { source: mask, target, writable };
  });
}
