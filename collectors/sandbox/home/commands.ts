import { resolve } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { removeTree } from "@/collectors/linux/remove-tree";
import { realPath } from "@/collectors/linux/second-names";
import { UserError } from "@/lib/node/system/errors";
import { AGENT_NAMES } from "@/lib/policy/document";
import { formatSize } from "@/lib/text/sizes";
import { visible } from "@/lib/text/visible";
import { JobHome } from "./job-home";

function bytesIn(folder: string): number {
  return listFolder(folder).reduce(
    (sum, { path, type }) => sum + (type === "folder" ? bytesIn(path) : (linkStatus(path)?.size ?? 0)),
    0,
  );
}

export function listHomes({ json }: { json?: boolean }): string {
  const homes = JobHome.all()
    .sort((a, b) => b.lastUsedMs - a.lastUsedMs)
    .map((home) => ({
      scratch: home.record.scratch ?? null,
      home: home.path,
      bytes: bytesIn(home.folder),
      last_used_at: new Date(home.lastUsedMs).toISOString(),
      in_use: home.isInUse,
    }));
  if (json) return `${JSON.stringify(homes, null, 2)}\n`;
  if (homes.length === 0) return "No job has a home yet. A run makes one for its scratch folder.\n";
  const entries = homes.map(({ scratch, home, bytes, last_used_at, in_use }) => {
    const title =
      scratch === null ? "(an unknown folder)" : `${scratch}${linkStatus(scratch) ? "" : " (gone)"}`;
    const use = in_use ? "in use" : `last used ${last_used_at.slice(0, 10)}`;
    return `${visible(title)}\n  ${visible(home)}\n  ${formatSize(bytes)}B, ${use}\n`;
  });
  return entries.join("");
}

export function removeHomes(folders: string[], { all, orphans }: { all?: boolean; orphans?: boolean }): void {
  if (folders.length === 0 && !all && !orphans)
    throw new UserError("Name a scratch folder, such as . for this one, or pass --orphans or --all.");
  const named = folders.flatMap((folder) => {
    const homes = (["none", ...AGENT_NAMES] as const)
      .map((agent) => JobHome.of(realPath(resolve(folder)), agent))
      .filter((home) => linkStatus(home.folder));
    if (homes.length > 0) return homes;
    throw new UserError(`${folder} has no job home. \`sandbox-audit homes list\` shows the folders that do.`);
  });
  const isOrphan = ({ record: { scratch } }: JobHome): boolean =>
    scratch !== undefined && !linkStatus(scratch);
  const others = JobHome.all().filter((home) => all || (orphans && isOrphan(home)));
  const chosen = [...new Map([...named, ...others].map((home) => [home.folder, home])).values()];

  const busy = chosen.filter((home) => home.isInUse);
  for (const home of chosen.filter((each) => !busy.includes(each))) {
    removeTree(home.folder);
    process.stdout.write(`Removed ${visible(home.folder)}.\n`);
  }
  if (chosen.length === 0) process.stdout.write("There was no such job home to remove.\n");
  if (busy.length > 0)
    throw new UserError(
      busy
        .map(({ path }) => `A job is using ${path}, so it was kept. Try again when that has ended.`)
        .join("\n"),
    );
}
