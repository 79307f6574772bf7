import { isRead, writeOpOf } from "../file-calls";
import type { Action } from "../raw-event";
import { endpoint } from "../targets";
import { integerOf, pidOf, stringOf, wordOf, type Fields } from "../values";
import { openOpOfRule, type OpenOp } from "./falco-rules";

const CONNECTS = /^(connect|sendto|sendm?msg)$/;
const LISTENS = /^(listen|accept4?)$/;
const OPENS = /^(open(at2?|_by_handle_at)?)?$/;
/** Longer than any two paths. */
const MAX_ARGUMENTS_LENGTH = 2 ** 14;

export const valueOf = (value: unknown): string | undefined =>
  wordOf(value) === "<na>" ? undefined : stringOf(value);

export const programOf = (fields: Fields): string | undefined =>
  valueOf(fields["proc.exepath"]) ?? valueOf(fields["proc.name"]);

/** A rule prints a call's arguments one to a field, or all together as `name=value name=value`. */
function pathArgument(fields: Fields, name: string): string | undefined {
  const all = valueOf(fields["evt.args"])?.slice(0, MAX_ARGUMENTS_LENGTH) ?? "";
  const listed = all.split(/ (?=[a-z]+=)/).find((each) => each.startsWith(`${name}=`));
  const written = valueOf(fields[`evt.arg.${name}`]) ?? valueOf(listed?.slice(name.length + 1).trimEnd());
  // Falco follows a relative path with the full one in brackets, and marks a descriptor's file with `<f>`.
  const full = /^(?!\/)[^(]*\((?:<[fd]>)?(\/.*)\)$|^<[fd]>(\/.*)/s.exec(written ?? "");
  return full?.[1] ?? full?.[2] ?? (name === "fd" ? undefined : written);
}

/** A connection's name is `client:port->server:port`, with no brackets round an IPv6 address. */
function socketAction(call: string, fields: Fields): Action | undefined {
  const name = valueOf(fields["fd.name"]) ?? "";
  const hasTwoEnds = /^[^/ ]*->/.test(name);
  if (!hasTwoEnds && !CONNECTS.test(call) && !LISTENS.test(call)) return undefined;
  // A Unix socket's ends are kernel addresses, and its path comes after them.
  const path = /^(?:\w+->\w+ )?([/@].*)/s.exec(name)?.[1];
  const [, host = valueOf(fields["fd.sip"]), named] =
    /^(.+):(\d+)$/.exec(name.split("->").at(-1) ?? "") ?? [];
  const port = integerOf(named ?? fields["fd.sport"]);
  const target = path ?? (host && endpoint(host, port));
  if (!target) return undefined;
  // A call such as dup2 works on either end of a connection. The local port tells which end this is.
  const isServer =
    port !== undefined && integerOf(fields["fd.lport"]) === port && integerOf(fields["fd.rport"]) !== port;
  const listens = LISTENS.test(call) || (isServer && !CONNECTS.test(call));
  return { kind: listens ? "net_listen" : "net_connect", target };
}

/** What the alert's own fields say comes first, since a site may have changed a stock rule's condition. */
function openOpOf(fields: Fields, rule: string): OpenOp | undefined {
  const flags = valueOf(fields["evt.arg.flags"])?.toUpperCase() ?? "";
  const [writes, reads] = ["write", "read"].map((way) => wordOf(String(fields[`evt.is_open_${way}`])));
  const ofRule = openOpOfRule(rule);
  if (writes === "true" || /O_(WRONLY|RDWR|CREAT|TRUNC)/.test(flags))
    return ofRule && ofRule !== "read" ? ofRule : "write";
  return reads === "true" || writes === "false" || flags.includes("O_RDONLY") ? "read" : ofRule;
}

function fileActions(call: string, fields: Fields, rule: string): Action[] {
  const argument = (...names: string[]): string | undefined =>
    names.map((name) => pathArgument(fields, name)).find(Boolean);
  const op = OPENS.test(call)
    ? openOpOf(fields, rule)
    : (writeOpOf(call) ?? (isRead(call) ? "read" : undefined));
  const writes = (paths: (string | undefined)[], more = {}): Action[] =>
    paths.flatMap((target) => (target ? { kind: "fs_write", target, detail: { op, ...more } } : []));

  if (op === "rename")
    return writes([
      valueOf(fields["fs.path.source"]) ?? argument("oldpath"),
      valueOf(fields["fs.path.target"]) ?? argument("newpath"),
    ]);
  if (op === "link" || op === "symlink")
    return writes([argument("linkpath", "newpath")], { link_target: argument("target", "oldpath") });

  const opened = valueOf(fields["fd.name"]);
  const target =
    (opened?.startsWith("/") ? opened : valueOf(fields["fs.path.name"])) ??
    (op || OPENS.test(call) ? argument("path", "name", "filename", "pathname", "fd") : undefined);
  if (!target) return [];
  if (op) return op === "read" ? [{ kind: "fs_read", target, detail: { op } }] : writes([target]);
  const message = `Falco reported: ${rule}. The alert does not say whether ${target} was read or written.`;
  return [{ kind: "other", target, detail: { op: "access", message } }];
}

/** What an alert says was done. A rename is two actions, one for each path. */
export function actionsOf(fields: Fields, rule: string): Action[] {
  const call = wordOf(valueOf(fields["evt.type"]) ?? valueOf(fields["syscall.type"])) ?? "";
  const program = programOf(fields);
  if (/^execve(at)?$/.test(call) && program)
    return [{ kind: "process_exec", target: program, detail: { ppid: pidOf(fields["proc.ppid"]) } }];
  const socket = socketAction(call, fields);
  const actions = socket ? [socket] : fileActions(call, fields, rule);
  return actions.length > 0 ? actions : [{ kind: "other", target: valueOf(fields["fd.name"]) ?? rule }];
}
