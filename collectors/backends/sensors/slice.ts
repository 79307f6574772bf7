import { existsSync, readdirSync } from "node:fs";
import { readCgroupOf } from "@/collectors/linux/proc/ids";
import { UserError } from "@/lib/node/system/errors";
import { isWithin } from "@/lib/text/path-map";
import { membersOf } from "../sampled/scope";
import { unitGoesOn, type Target } from "../sampled/target";
import { accounts, foldersFrom } from "../sampled/watched-context";
import { ticksOf, type Entry } from "./sensors";

const CGROUP_ROOT = "/sys/fs/cgroup";

export interface Slice {
  name: string;
  cgroup: string;
}

/** A dash in a slice's name means a parent: `jobs-ci.slice` lies in `jobs.slice`. The slice need not be active yet. */
export function findSlice(written: string): Slice {
  const name = written.endsWith(".slice") ? written : `${written}.slice`;
  if (!/^[\w.:]+(-[\w.:]+)*\.slice$/.test(name))
    throw new UserError(`--slice takes the name of a slice, such as jobs.slice, not "${written}".`);
  if (!existsSync(`${CGROUP_ROOT}/cgroup.controllers`))
    throw new UserError("--slice needs systemd with cgroup v2.");
  const parts = name.slice(0, -".slice".length).split("-");
  const cgroup = parts.map((_, index) => `/${parts.slice(0, index + 1).join("-")}.slice`).join("");
  if (isWithin(readCgroupOf(process.pid) ?? "", cgroup))
    throw new UserError(`The slice ${name} holds the collector. Watch it from outside.`);
  return { name, cgroup };
}

/** systemd puts `_` before a name that could be taken for one of the kernel's files. */
const unitNameOf = (cgroupName: string): string => cgroupName.replace(/^_/, "");

/** The units that are in the slice now, or in a slice below it. */
export function unitsIn(cgroup: string): string[] {
  const folder = CGROUP_ROOT + cgroup;
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => (name.endsWith(".slice") ? unitsIn(`${cgroup}/${name}`) : unitNameOf(name)));
}

/** A command such as `ExecStartPre=+…` runs as root, and its variables name the account of the rest of the unit. */
function accountOf({ uid, environment }: Entry): string {
  const named =
    uid === 0 ? [...accounts()].find(([, { name }]) => environment.includes(`USER=${name}`)) : undefined;
  return named?.[0] ?? String(uid);
}

/** The unit that a process has entered. It may have ended already, so all of this comes from the tracer. */
export function enteredUnit(slice: Slice, entry: Entry): { unit: string; target: Target } | undefined {
  if (!isWithin(entry.cgroup, slice.cgroup)) return undefined;
  const cgroups = entry.cgroup.slice(slice.cgroup.length + 1).split("/");
  const { pid, startNs, folder, environment, argv } = entry;
  const depth = cgroups.findIndex((name) => !name.endsWith(".slice"));
  const unit = cgroups[depth] && unitNameOf(cgroups[depth]);
  if (!unit) return undefined;
  const cgroup = [slice.cgroup, ...cgroups.slice(0, depth + 1)].join("/");
  const scope = membersOf(CGROUP_ROOT + cgroup);
  const target: Target = {
    main: { pid, startTicks: ticksOf(startNs) },
    command: argv[0] ? argv : [unit],
    folders: foldersFrom({ environment, uid: accountOf(entry), current: folder }),
    stdio: entry.outputs.map((path, index) => ({ fd: index + 1, mode: "write", target: path })),
    cgroup,
    scope,
    // A unit that starts again after losing its cgroup gets a new run.
    willGoOn: async () => existsSync(CGROUP_ROOT + cgroup) && unitGoesOn(unit, false, scope),
  };
  return { unit, target };
}
