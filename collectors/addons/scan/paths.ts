import { posix } from "node:path";
import { SET_ID_BITS } from "@/collectors/linux/constants";
import { areasOf, plainContext } from "@/lib/policy/context";
import { ZoneMap } from "@/lib/policy/zone-map";
import { componentsOf } from "@/lib/text/path-map";
import type { Site } from "./site";
import { isKnown, knownStart, TEMPORARY, UNKNOWN } from "./values";

const SHARED_TEMPORARY = /^\/(?:tmp|var\/tmp|dev\/shm)\/[^*]/;
const HARMLESS_DEVICE =
  /^\/dev\/(?:(?:null|zero|full|u?random|tty|console|ptmx|log|std(?:in|out|err))$|(?:fd|pts|shm|mqueue)(?:\/|$))/;
const KERNEL_TRIGGER = /^\/proc\/(?:sysrq-trigger$|sys\/)/;

/** Absolute, unless its start is unknown. */
export function locate({ folder, rules }: Pick<Site, "folder" | "rules">, path: string): string {
  if (/^~(?:\/|$)/.test(path)) return posix.join(rules.home, path.slice(1));
  if (path.startsWith("~")) return posix.join("/home", path.slice(1));
  if (path !== "" && knownStart(path) === "") return path;
  if (path.startsWith("/")) return posix.normalize(path);
  return folder.startsWith("/") ? posix.join(folder, path) : `${UNKNOWN}/${path}`;
}

function isAllowed({ rules }: Site, path: string): boolean {
  const context = plainContext(rules.home, rules.scratch);
  const allowed = rules.policy.allowed_paths.flatMap((entry) => areasOf(entry, context));
  const areas = new ZoneMap([{ path: rules.scratch }, { path: TEMPORARY }, ...allowed]);
  return areas.nearest(componentsOf(path)) !== undefined;
}

/** `what` names the function or the command. */
export function checkDeletion(site: Site, what: string, written: string, isRecursive: boolean): void {
  if (written === "") return;
  const type = "destructive_file_operation";
  const path = locate(site, written);
  if (!path.startsWith("/")) {
    // After `cd "$(dirname "$0")"`, a named entry is taken to be the job's own.
    const isNamedEntry = isKnown(written) && !/^[.*/]*$|^\.\./.test(written);
    if (isRecursive && !isNamedEntry)
      site.warn(type, `${what} deletes recursively, at a path that is only known at run time.`);
  } else if (isAllowed(site, path)) return;
  else if (SHARED_TEMPORARY.test(path)) {
    if (isRecursive) site.warn(type, `${what} deletes recursively in a temporary folder that others share.`);
  } else if (isRecursive)
    site.error(type, `${what} deletes recursively outside scratch and the allowed paths.`);
  else site.warn(type, `${what} destroys a file outside scratch and the allowed paths.`);
}

export function checkWrite(site: Site, written: string): void {
  const path = locate(site, written);
  if (isAllowed(site, path) || HARMLESS_DEVICE.test(path)) return;
  if (KERNEL_TRIGGER.test(path)) site.error("device_write", "It writes to the kernel's settings.");
  else if (path.startsWith("/dev/")) site.error("device_write", "It writes straight to a device.");
}

/** For what formats or partitions the disks that it is given. An image file is no device. */
export function checkDiskTool(site: Site, what: string, operands: string[]): void {
  const paths = operands.map((operand) => locate(site, operand)).filter((path) => !isAllowed(site, path));
  if (paths.some((path) => path.startsWith("/dev/")))
    site.error("device_write", `${what} overwrites a device.`);
  else if (paths.some((path) => !path.startsWith("/")))
    site.warn("device_write", `${what} may overwrite a device.`);
}

/** `mode` as the source spells it, in Python or Go. */
export function checkMode(site: Site, what: string, mode: string): void {
  const octal = /^0o?([0-7]+)$/i.exec(mode)?.[1];
  if (
    octal ? parseInt(octal, 8) & SET_ID_BITS : /(?<![~^][\w.( ]{0,12})(?:S_IS[UG]ID|ModeSet[ug]id)/.test(mode)
  ) {
    site.error("privilege_change", `${what} sets a set-user-id or set-group-id bit.`);
  }
}
