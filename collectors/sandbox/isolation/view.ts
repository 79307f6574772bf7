import { readlinkSync } from "node:fs";
import { dirname } from "node:path";
import { hasRawBytes } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import type { RunContext } from "@/lib/policy/context";
import { isWithin, outermostPaths, PathSet } from "@/lib/text/path-map";
import { isReal, pathsOf } from "../protection/exception-grants";
import type { IsolationRequest } from "./level";

export const TEMPORARY_FOLDERS = ["/tmp", "/var/tmp"];
/** The sandbox has its own of the first three, and all of the rest is the system's. */
const NEVER_EMPTIED = /^\/(dev|proc|sys|usr|s?bin|lib\w*)$/;
const MAX_LINKS_PER_FOLDER = 200;

/** Where the job sees something other than the host's files. Paths are the same in both. */
export interface View {
  privateTemporary: NonNullable<RunContext["privateTemporary"]>;
  /** Each is replaced by an empty, read-only folder, in which only the next three appear, and what is writable. */
  emptied: string[];
  /** The host's, read-only. */
  shown: string[];
  folders: string[];
  links: { path: string; target: string }[];
}

export interface ViewNeeds {
  /** What is mounted writable. */
  writable: string[];
  /** What the collector's own part inside has to read. */
  needed: string[];
  /** There is no Landlock, so mounts alone must keep the job from what it may not read. */
  emptiesAll: boolean;
}

/** Everything that the kernel lets the job read, as far as it exists. */
export function readablePaths({ zones, exceptions }: IsolationRequest): string[] {
  return [...pathsOf(zones.readable, zones.grouped), ...exceptions.readable, ...exceptions.writable];
}

function linksIn(folder: string): View["links"] {
  return listFolder(folder)
    .filter(({ path, type }) => type === "link" && !hasRawBytes(path))
    .slice(0, MAX_LINKS_PER_FOLDER)
    .map(({ path }) => ({ path, target: readlinkSync(path) }));
}

/**
 * Landlock's grant of the job's own /tmp reaches whatever is mounted below it. So an entry of the host's /tmp
 * that the run needs is never shown whole, but emptied and filled with only what the job may read.
 */
export function planView(request: IsolationRequest, { writable, needed, emptiesAll }: ViewNeeds): View {
  const { zones, named, brokered } = request;
  const readable = [...readablePaths(request), ...writable];
  const whole = new PathSet(readable);
  // What the gate makes for the job on the host would not appear in an emptied folder.
  const privateFolders = TEMPORARY_FOLDERS.filter(
    (folder) => !whole.covers(folder) && isReal(folder) && !brokered.some((each) => isWithin(each, folder)),
  );
  const blocked = pathsOf(zones.unreadable, zones.hidden, zones.sealed, zones.readOnly);
  const shared = privateFolders.flatMap((folder) =>
    [...readable, ...needed, ...named, ...blocked]
      .filter((path) => path.startsWith(`${folder}/`))
      .map((path) => `${folder}/${path.slice(folder.length + 1).split("/")[0]}`)
      .filter((entry) => linkStatus(entry) && !hasRawBytes(entry)),
  );
  const privateTemporary = { folders: privateFolders, shared: [...new Set(shared)] };

  const tops = emptiesAll ? listFolder("/").filter(({ path }) => !NEVER_EMPTIED.test(path)) : [];
  const emptied = [...tops.map(({ path }) => path), ...privateTemporary.shared].filter(
    (path) => linkStatus(path)?.isDirectory() && !whole.covers(path) && !privateFolders.includes(path),
  );
  const replaced = new PathSet([...emptied, ...privateFolders]);
  const mounted = new PathSet(writable);
  const isMissing = (path: string): boolean => replaced.covers(path) && !hasRawBytes(path);
  const sockets = named.filter((path) => linkStatus(path)?.isSocket());
  const shown = outermostPaths([...readable, ...needed, ...sockets].filter(isMissing).filter(isReal)).filter(
    (path) => !mounted.covers(path),
  );

  const present = new PathSet([...shown, ...writable]);
  const folders = new Set<string>();
  const onTheWay = [...readable, ...needed, ...named].filter((path) => isMissing(path) && linkStatus(path));
  for (let path of onTheWay) {
    for (; replaced.covers(path) && !folders.has(path); path = dirname(path))
      if (!present.covers(path) && isReal(path) && linkStatus(path)?.isDirectory()) folders.add(path);
  }
  const links = [...folders].flatMap((folder) =>
    linksIn(folder).filter(({ path }) => !privateFolders.includes(folder) || shared.includes(path)),
  );
  return {
    privateTemporary,
    emptied,
    shown,
    folders: [...folders].filter((path) => !privateFolders.includes(path)).sort(),
    links,
  };
}
