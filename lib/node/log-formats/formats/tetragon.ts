import { REDACTED, redactText } from "@/lib/text/redact";
import { isRead, writeOpOf } from "../file-calls";
import type { Action, RecordFormat, RawEvent } from "../raw-event";
import { redactArgumentText } from "../scrub";
import { endpoint, isRouteProbe, pathFrom, wordsOf } from "../targets";
import { timeOf } from "../times";
import {
  fieldsOf,
  integerOf,
  isFields,
  listOf,
  pidOf,
  stringOf,
  without,
  wordOf,
  wrongField,
  type Fields,
} from "../values";

const MAY_WRITE = 2;
const PROT_WRITE = 2;
const MAP_SHARED = 1;
const OPEN_FOR_WRITING = 0o1 | 0o2 | 0o100 | 0o1000;

/** A signal takes effect only as the call returns. That keeps a read's data from the process, but undoes no write. */
const STOPPED_BY_A_KILL = ["fs_read", "process_exec"];

function typeOf(record: Fields): string | undefined {
  const keys = Object.keys(record).filter((key) => isFields(record[key]));
  return keys.find((key) => key.startsWith("process_")) ?? ("node_name" in record ? keys[0] : undefined);
}

/** Older versions wrote a file's path without its first slash. */
const rooted = (path: string): string => (path.startsWith("/") ? path : `/${path}`);

/** `hints` is whatever may name the protocol or the call: a hook's name, and a socket's protocol and type. */
function socketAction(
  kind: "net_connect" | "net_listen",
  address: unknown,
  port: unknown,
  ...hints: unknown[]
): Action {
  const host = stringOf(address);
  // Zeros are left out of Tetragon's JSON.
  const target = host ? endpoint(host, integerOf(port) ?? 0) : "";
  const says = (pattern: RegExp): boolean => hints.some((hint) => pattern.test(wordOf(hint) ?? ""));
  return {
    kind,
    target,
    isRouteProbe: kind === "net_connect" && !says(/tcp|stream|raw|icmp|send/) && isRouteProbe(target),
    detail: { protocol: says(/udp/) ? "udp" : undefined },
  };
}

const has = (flags: number, anyOf: number): boolean => (flags & anyOf) !== 0;

function fileAction(call: string, target: string, numbers: number[]): Action {
  const [mask = 0, flags = 0] = numbers;
  const op = writeOpOf(call);
  if (op) return { kind: "fs_write", target, detail: { op } };
  if (/exec|bprm/.test(call)) return { kind: "process_exec", target };
  const asMode = (writes: boolean): Action => ({ kind: writes ? "fs_write" : "fs_read", target });
  if (numbers.length > 0) {
    if (call.endsWith("_permission")) return asMode(has(mask, MAY_WRITE));
    if (call.includes("mmap"))
      return asMode(has(mask, PROT_WRITE) && (numbers.length === 1 || has(flags, MAP_SHARED)));
    if (/sys_open(at)?$/.test(call)) return asMode(has(mask, OPEN_FOR_WRITING));
  }
  return { kind: "fs_read", target, detail: { op: isRead(call) ? "read" : "access" } };
}

function hookSocketAction(call: string, args: Fields[], cwd: string | undefined): Action | undefined {
  const argument = (name: string): Fields => fieldsOf(args.find((each) => name in each)?.[name]);
  const [socket, address] = [argument("sock_arg"), argument("sockaddr_arg")];
  const connects = /connect|sendmsg|sendto/.test(call);
  const path = stringOf(argument("sockaddrun_arg").path)?.replace(/^\0/, "@");
  if (path && (connects || /bind|listen/.test(call))) {
    const target = path.startsWith("@") ? path : pathFrom(cwd, path);
    // Without its prefix, a path that stays relative would be judged as a host's name.
    return { kind: connects ? "net_connect" : "net_listen", target: target.replace(/^(?![/@])/, "unix:") };
  }
  // The address fields of a Unix socket hold no address.
  if ([socket, address].some(({ family }) => wordOf(family) === "af_unix")) return undefined;
  const hints = [call, socket.protocol, socket.type];
  if (connects && address.addr) return socketAction("net_connect", address.addr, address.port, ...hints);
  if (connects && socket.daddr) return socketAction("net_connect", socket.daddr, socket.dport, ...hints);
  if (/listen/.test(call) && socket.saddr)
    return socketAction("net_listen", socket.saddr, socket.sport, ...hints);
  return undefined;
}

function hookFileActions(call: string, args: Fields[], cwd: string | undefined): Action[] {
  const actions: Action[] = [];
  const takesName = /open|exec|creat|link|mkdir|rmdir|rename|truncate|chmod|chown|mknod/.test(call);
  for (const [index, each] of args.entries()) {
    const resolved = stringOf(fieldsOf(each.file_arg ?? each.path_arg ?? each.linux_binprm_arg).path);
    const named = takesName ? stringOf(each.string_arg) : undefined;
    const path = resolved ? rooted(resolved) : named && pathFrom(cwd, named);
    if (!path) continue;
    const numbers = args
      .slice(index + 1)
      .flatMap((later) => integerOf(later.int_arg ?? later.uint_arg) ?? []);
    if (actions.push(fileAction(call, path, numbers)) === 2) break;
  }
  // A rename changes both of its paths. A link's first path is only what it points at.
  if (call.includes("rename")) return actions;
  return /sys_(enter_)?(sym)?link(at)?$/.test(call) ? actions.slice(-1) : actions.slice(0, 1);
}

/** What a kprobe, tracepoint or LSM hook saw, as far as its name and arguments tell. */
function hookActions(call: string, args: Fields[], cwd: string | undefined): Action[] {
  const socket = hookSocketAction(call, args, cwd);
  const actions = socket ? [socket] : hookFileActions(call, args, cwd);
  if (actions.length > 0) return actions;
  const syscall = /^(?:__\w{1,32}?_)?sys_(?:enter_)?(\w+)$/.exec(call)?.[1];
  return [syscall ? { kind: "syscall", target: syscall } : { kind: "other", target: call }];
}

function actionsOf(type: string, body: Fields, binary: string): Action[] {
  switch (type) {
    case "process_exec":
      return [{ kind: "process_exec", target: binary, detail: { ppid: pidOf(fieldsOf(body.parent).pid) } }];
    case "process_exit": {
      const signal = stringOf(body.signal);
      const detail = signal ? { signal } : { exit_code: integerOf(body.status) ?? 0 };
      return [{ kind: "process_exit", target: binary, detail }];
    }
    case "process_connect":
      return [socketAction("net_connect", body.destination_ip, body.destination_port, body.protocol)];
    case "process_listen":
      return [socketAction("net_listen", body.ip, body.port, body.protocol)];
    default: {
      const call = wordOf(body.function_name) ?? wordOf(body.event);
      if (!call) return [{ kind: "other", target: type }];
      const actions = hookActions(
        call,
        listOf(body.args).map(fieldsOf),
        stringOf(fieldsOf(body.process).cwd),
      );
      return actions.map((action) => ({ ...action, detail: { ...action.detail, syscall: call } }));
    }
  }
}

/** Hides the secrets that no pattern would find as they stand: options apart from their program, and base64. */
function withoutSecrets(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutSecrets);
  if (!isFields(value)) return value;
  const { binary, arguments: given, bytes_arg: bytes } = value;
  if (typeof given === "string") return { ...value, arguments: redactArgumentText(stringOf(binary), given) };
  if (typeof bytes !== "string") return value;
  const text = Buffer.from(bytes, "base64").toString();
  return redactText(text) === text ? value : { ...value, bytes_arg: REDACTED };
}

function read(record: Fields): RawEvent[] {
  const type = typeOf(record) ?? "";
  const body = Object.fromEntries(
    Object.entries(fieldsOf(record[type])).map(([key, value]) => [key, withoutSecrets(value)]),
  );
  const process = fieldsOf(body.process);
  const binary = stringOf(process.binary);
  if (type === "process_exec" && !binary) throw wrongField("process.binary", "text", process.binary);
  const enforcement = /_(OVERRIDE|SIGKILL|SIGNAL|NOTIFY\w{1,32})$/.exec(
    wordOf(body.action)?.toUpperCase() ?? "",
  )?.[1];
  const killed = enforcement === "SIGKILL";
  return actionsOf(type, body, binary ?? "").map((action) => ({
    ...action,
    ts: timeOf(record, "time") ?? (type === "process_exec" ? timeOf(process, "start_time") : undefined),
    allowed: enforcement ? false : undefined,
    blocked: enforcement === "OVERRIDE" || (killed && STOPPED_BY_A_KILL.includes(action.kind)),
    rule: enforcement && stringOf(body.policy_name),
    pid: pidOf(process.pid),
    detail: {
      ...action.detail,
      program: binary,
      argv: binary ? [binary, ...wordsOf(stringOf(process.arguments) ?? "")] : undefined,
      killed: killed || undefined,
    },
    record: { ...without(record, "time"), [type]: body },
    host: stringOf(record.node_name),
  }));
}

export const tetragon: RecordFormat = {
  recognises: (record) => typeOf(record) !== undefined,
  open: (sink) => (record) => read(record).forEach((rawEvent) => sink.rawEvent(rawEvent)),
};
