// `sandbox-audit consoles`: what this machine keeps for each console.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import { readJson } from "@/lib/node/system/files";
import { ownFolders } from "@/lib/node/system/folders";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { parseConsoleUrl } from "./config";
import { HeldList } from "./held-list";
import { addressesFolder, identify, isSameConsole, type Owner } from "./identity";
import { HEADER, isUndelivered, listRunFolders } from "./layout";
import { moveAside } from "./set-aside";
import { RunSpool } from "./spool";
import { listStops, type Stop } from "./stops";
import { listUrlHolds } from "./url-holds";
import { entriesOf } from "./usage";

interface Kept extends Owner {
  runs: string[];
  stops: Stop[];
}

function findKept(spoolFolder: string): Kept[] {
  const all: Kept[] = HeldList.all(spoolFolder).map(({ consoleId, url = "" }) => ({
    console_id: consoleId,
    url,
    runs: [],
    stops: [],
  }));
  const keptFor = ({ url, console_id, token_digest }: Owner): Kept => {
    const owner = identify(spoolFolder, { url, console_id, token_digest });
    const found = all.find((each) => isSameConsole(each, owner)) ?? { ...owner, runs: [], stops: [] };
    if (!all.includes(found)) all.push(found);
    return found;
  };
  for (const stop of listStops(spoolFolder)) if (stop.record) keptFor(stop.record).stops.push(stop);
  for (const folder of listRunFolders(spoolFolder).filter(isUndelivered)) {
    const header = readJson<Owner>(join(folder, HEADER));
    if (header) keptFor(header).runs.push(folder);
  }
  return all;
}

export function hasKeptFor(spoolFolder: string, url: string): boolean {
  const owners = [
    ...listStops(spoolFolder).map(({ record }) => record),
    ...listRunFolders(spoolFolder).map((folder) => readJson<Owner>(join(folder, HEADER))),
  ];
  return owners.some((owner) => owner?.url === url);
}

export function listConsoles({ json }: { json?: boolean }): string {
  const spoolFolder = ownFolders().spool;
  const consoles = findKept(spoolFolder).map(({ console_id, url, runs, stops }) => ({
    id: console_id ?? null,
    url,
    held_analyses: console_id ? Object.values(new HeldList(spoolFolder, console_id).read()).flat().length : 0,
    undelivered_runs: runs.length,
    undelivered_stops: stops.filter(({ isStored }) => !isStored).length,
  }));
  if (json) return `${JSON.stringify(consoles, null, 2)}\n`;
  const entries = consoles.map(
    ({ id, url, held_analyses, undelivered_runs, undelivered_stops }) =>
      `${visible(url)}\n  ${id ?? "Never reached, so its id is unknown"}\n  Held analyses: ${held_analyses}. ` +
      `Undelivered: ${counted(undelivered_runs, "run")} and ${counted(undelivered_stops, "stop")}.\n`,
  );
  return entries.join("") || "This machine keeps nothing for any console.\n";
}

/** Ends a console's holds. Its undelivered runs and stops go to `set-aside/`, so that they can still be read. */
export function forgetConsole(name: string): string {
  const { spool: spoolFolder, policies } = ownFolders();
  const url = name.includes("://") ? parseConsoleUrl(name, "The console") : undefined;
  const [kept, other] = findKept(spoolFolder).filter((each) => each.console_id === name || each.url === url);
  if (other)
    throw new UserError(
      `Several consoles have been at ${url}. Name one by its id, from \`sandbox-audit consoles list\`.`,
    );
  if (!kept)
    throw new UserError(
      `This machine keeps nothing for ${name}. \`sandbox-audit consoles list\` shows what it does keep.`,
    );

  const { console_id, runs, stops } = kept;
  for (const hold of listUrlHolds(spoolFolder)) if (runs.includes(hold.runFolder ?? "")) hold.remove();
  const spools = runs.flatMap((folder) => RunSpool.adopt(folder) ?? []);
  const unheard = stops.filter(({ isStored }) => !isStored);
  for (const path of [...spools.map(({ folder }) => folder), ...unheard.map(({ file }) => file)])
    moveAside(spoolFolder, path);
  for (const { file } of stops) rmSync(file, { force: true });
  if (console_id) {
    const addresses = entriesOf(addressesFolder(spoolFolder)).map((entry) =>
      join(addressesFolder(spoolFolder), entry.name),
    );
    const own = addresses.filter((file) => existsSync(file) && readFileSync(file, "utf8") === console_id);
    for (const path of [...own, new HeldList(spoolFolder, console_id).folder, join(policies, console_id)])
      rmSync(path, { recursive: true, force: true });
  }
  const moved = `${counted(spools.length, "run")} and ${counted(unheard.length, "stop")} that it never got are in ${join(spoolFolder, "set-aside")}.`;
  return `Forgot the console at ${visible(kept.url)}, and ended its holds.${spools.length + unheard.length > 0 ? ` ${moved}` : ""}\n`;
}
