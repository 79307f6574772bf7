/** OCSF's shared objects, from an event whose `raw_detail` may have any shape. */
import { isIP } from "node:net";
import { basename } from "node:path/posix";
import type { StoredEvent } from "@/lib/events/stored";
import { endpointOf } from "@/lib/policy/recorded/recorded";
import { formatCommand } from "@/lib/text/command";

const FILE_TYPE = { unknown: 0, folder: 2 };

export function detailText({ raw_detail }: StoredEvent, key: string): string | undefined {
  const value = raw_detail?.[key];
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function detailNumber({ raw_detail }: StoredEvent, key: string): number | undefined {
  const value = raw_detail?.[key];
  return Number.isSafeInteger(value) ? Number(value) : undefined;
}

export function commandLineOf({ raw_detail }: StoredEvent): string | undefined {
  const argv: unknown = raw_detail?.argv;
  const isList = Array.isArray(argv) && argv.every((word) => typeof word === "string");
  return isList ? formatCommand(argv) : undefined;
}

export function fileAt(path: string, isFolder = false): object {
  return { name: basename(path) || path, path, type_id: isFolder ? FILE_TYPE.folder : FILE_TYPE.unknown };
}

/** A process needs a `pid` or a `uid`, and process ids repeat from run to run. */
export function processOf({ run_id }: StoredEvent, pid: number | undefined, program?: string): object {
  const uid = `${run_id}:${pid ?? "unknown"}`;
  return { pid, uid, ...(program && { name: basename(program), file: fileAt(program) }) };
}

/** A spawn is recorded under the child's id, and the others under the id of the process that acted. */
export function actorOf(event: StoredEvent): object {
  const pid = event.kind === "process_spawn" ? detailNumber(event, "ppid") : event.pid;
  // An exec's arguments are those of the new program.
  const commandLine = event.kind === "process_exec" ? undefined : commandLineOf(event);
  return { process: { ...processOf(event, pid, detailText(event, "program")), cmd_line: commandLine } };
}

export function endpointFor(event: StoredEvent): object {
  const target = event.path_or_addr;
  const endpoint = target.startsWith("unix:") ? undefined : endpointOf(target);
  if (!endpoint) return { name: target };
  const { name, port } = endpoint;
  if (isIP(name)) return { ip: name, port };
  const address = detailText(event, "address");
  return { hostname: name, port, ip: address && isIP(address) ? address : undefined };
}
