import { dirname } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import {
  isReal,
  KERNEL_FOLDERS,
  nearestExisting,
  pathsOf,
} from "@/collectors/sandbox/protection/exception-grants";
import { WRITE_GRANT_RULES, type FileZones } from "@/lib/policy/file-zones";
import { isWithin, PathSet } from "@/lib/text/path-map";
import type { BrokerPlan } from "./broker";

const isKernels = (path: string): boolean => KERNEL_FOLDERS.some((folder) => isWithin(path, folder));

/** Tells the writable folders, which the kernel can grant, from the files, patterns and missing paths, which it cannot. */
export function planBroker(zones: FileZones): BrokerPlan {
  const roots = pathsOf(zones.writable, zones.exceptedWrites).filter(
    (path) => !isKernels(path) && isReal(path) && linkStatus(path)?.isDirectory(),
  );
  const granted = new PathSet(roots);
  const places = [
    ...zones.writable.filter(({ rule }) => WRITE_GRANT_RULES.includes(rule)),
    ...zones.exceptedWrites,
  ]
    .filter(({ path }) => !granted.covers(path) && !isKernels(path))
    .filter(({ path }) => realPath(path) === path && linkStatus(path)?.isSocket() !== true)
    .map(({ path, glob }) => nearestExisting(glob ? path : dirname(path)));
  return { roots, places: [...new Set(places)] };
}
