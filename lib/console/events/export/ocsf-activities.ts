import type { StoredEvent } from "@/lib/events/stored";
import type { EventKind } from "@/lib/events/types";
import { commandLineOf, detailNumber, detailText, endpointFor, fileAt, processOf } from "./ocsf-objects";

interface Named {
  id: number;
  name: string;
}

/** An event's OCSF class, and the attributes that only that class has. */
interface Activity {
  eventClass: Named;
  activity: Named;
  attributes: object;
}

const named = (id: number, name: string): Named => ({ id, name });

const FILE = named(1001, "File System Activity");
const PROCESS = named(1007, "Process Activity");
const NETWORK = named(4001, "Network Activity");
const DNS = named(4003, "DNS Activity");
const FINDING = named(2004, "Detection Finding");

const CREATE = named(1, "Create");
const LAUNCH = named(1, "Launch");
const WRITES = new Map([
  ...["create", "mkdir", "link", "symlink"].map((op) => [op, CREATE] as const),
  ["remove", named(4, "Delete")],
  ["rename", named(5, "Rename")],
  ["metadata", named(6, "Set Attributes")],
]);
const RULE_ANALYTIC = 1;
const UNKNOWN_DIRECTION = 0;

function file(event: StoredEvent, activity: Named): Activity {
  const isFolder = ["list", "mkdir"].includes(detailText(event, "op") ?? "");
  return { eventClass: FILE, activity, attributes: { file: fileAt(event.path_or_addr, isFolder) } };
}

function process(event: StoredEvent, activity: Named, more: object = {}): Activity {
  const subject = { ...processOf(event, event.pid, event.path_or_addr), cmd_line: commandLineOf(event) };
  return { eventClass: PROCESS, activity, attributes: { process: subject, ...more } };
}

function network(event: StoredEvent, activity: Named): Activity {
  const [sent, received] = [detailNumber(event, "bytes_sent"), detailNumber(event, "bytes_received")];
  const protocol = detailText(event, "protocol");
  const attributes = {
    dst_endpoint: endpointFor(event),
    connection_info: protocol && { direction_id: UNKNOWN_DIRECTION, protocol_name: protocol },
    traffic: sent === undefined ? undefined : { bytes_out: sent, bytes_in: received },
  };
  return { eventClass: NETWORK, activity, attributes };
}

function lookup(event: StoredEvent): Activity {
  const query = { hostname: event.path_or_addr };
  // The class wants one end of the exchange, and only the asking one is known.
  const attributes = { query, src_endpoint: { hostname: event.host } };
  return { eventClass: DNS, activity: named(1, "Query"), attributes };
}

function finding({ run_id, seq, kind, rule }: StoredEvent, title: string): Activity {
  const analytic = rule ? { type_id: RULE_ANALYTIC, name: rule } : undefined;
  const info = { uid: `${run_id}.${seq}`, title, types: [kind], analytic };
  return { eventClass: FINDING, activity: CREATE, attributes: { finding_info: info } };
}

const BY_KIND: Partial<Record<EventKind, (event: StoredEvent) => Activity | undefined>> = {
  fs_read: (event) => file(event, named(2, "Read")),
  fs_write: (event) => file(event, WRITES.get(detailText(event, "op") ?? "") ?? named(3, "Update")),
  process_spawn: (event) => process(event, LAUNCH),
  process_exec: (event) => process(event, LAUNCH),
  process_exit: (event) =>
    process(event, named(2, "Terminate"), { exit_code: detailNumber(event, "exit_code") }),
  net_connect: (event) => network(event, named(1, "Open")),
  net_listen: (event) => network(event, named(7, "Listen")),
  dns_query: lookup,
  other: (event) =>
    detailText(event, "op") === "transfer" ? network(event, named(6, "Traffic")) : undefined,
};

/** An event that fits no OCSF activity class is exported as a finding. */
export function activityOf(event: StoredEvent, sentence: string): Activity {
  return BY_KIND[event.kind]?.(event) ?? finding(event, sentence);
}
