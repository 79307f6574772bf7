import { mkdirSync, mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { PRIVATE_FOLDER_PREFIX } from "@/lib/policy/context";
import { WRITE_GRANT_RULES, type FileZones } from "@/lib/policy/file-zones";
import { isWithin, PathSet } from "@/lib/policy/path-map";
import type { BrokerPlan } from "../gate/paths/broker";
import { linkStatus } from "../protection/origin";
import { realPath } from "../protection/second-names";
import { removeTree } from "../remove-tree";
import type { PreparationHooks } from "../run/prepare";
import { isSameMount } from "../run/private-folder";
import { isReal, KERNEL_FOLDERS, nearestExisting, pathsOf } from "./exception-grants";

const isKernels = (path: string): boolean => KERNEL_FOLDERS.some((folder) => isWithin(path, folder));

/** A hard link cannot cross mounts, so each folder needs a stage on its own. Undefined where none can be made. */
function makeStage(folder: string, privateFolder: string, { defer }: PreparationHooks): string | undefined {
  if (isSameMount(folder, privateFolder)) {
    const stage = join(privateFolder, "stage");
    mkdirSync(stage, { recursive: true });
    return stage;
  }
  try {
    const stage = mkdtempSync(join(folder, PRIVATE_FOLDER_PREFIX));
    defer(() => removeTree(stage));
    return stage;
  } catch {
    // The user cannot add to this folder, so neither could the job. The kernel's grant of the file is enough.
    return undefined;
  }
}

/** Finds the writable paths that the kernel cannot grant, since they are no existing folder, and prepares for them. */
export function planBroker(zones: FileZones, privateFolder: string, hooks: PreparationHooks): BrokerPlan {
  const roots = pathsOf(zones.writable, zones.exceptedWrites).filter(
    (path) => !isKernels(path) && isReal(path) && linkStatus(path)?.isDirectory(),
  );
  const granted = new PathSet(roots);
  const folders = zones.writable
    .filter(({ rule, path }) => WRITE_GRANT_RULES.includes(rule) && !granted.covers(path) && !isKernels(path))
    .filter(({ path }) => realPath(path) === path && linkStatus(path)?.isSocket() !== true)
    .map(({ path, glob }) => nearestExisting(glob ? path : dirname(path)));
  const places = [...new Set(folders)].map((folder) => ({
    folder,
    stage: makeStage(folder, privateFolder, hooks),
  }));
  return { roots, places };
}
