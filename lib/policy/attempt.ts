import type { Capability } from "../events/capabilities";
import type { Severity } from "../events/types";
import type { Finding } from "./protected-kinds";
import type { Protection } from "./protections";

interface Approvable {
  /** A reviewer has allowed it. That counts only for what the policy lets a reviewer be asked about. */
  isApproved?: boolean;
}

interface FileFacts extends Approvable {
  /** Absolute, with no link or `..` left in it. */
  path: string;
  exists: boolean;
  /** The executable that made the attempt. */
  program?: string;
  /** The path lies in a place that all programs share, such as `/dev/shm`, and is another program's. */
  foreign?: boolean;
  /** It is the job's own. Known only for a temporary file beside a file that may be saved, and a process's memory. */
  isOwn?: boolean;
}

export interface ReadAttempt extends FileFacts {
  kind: "fs_read";
  op: "read" | "list";
  /** The job runs as root, and no other user could read this. */
  rootOnly?: boolean;
  /** It is the host's file, though the job sees a folder of its own in that place. */
  isHosts?: boolean;
}

export type WriteOp =
  "write" | "create" | "mkdir" | "remove" | "rename" | "link" | "symlink" | "metadata" | "truncate";

export interface WriteAttempt extends FileFacts {
  kind: "fs_write";
  op: WriteOp;
  /** The path belongs to a git repository that was made during the run. */
  inNewRepository?: boolean;
  /** The git folder that the path lies in, where that is not named `.git`. */
  gitFolder?: string;
  finding?: Finding;
  /** The call would have failed anyway, or changed nothing. */
  isFutile?: boolean;
  /** git made the attempt, or a program that git started, such as a hook or an editor. */
  underGit?: boolean;
}

export type FileAttempt = ReadAttempt | WriteAttempt;

export interface HttpRequest {
  /** The method, and any that the request asks the server to use in its place. */
  methods: string[];
  /** As it was sent, without its query. */
  path: string;
}

/** At least one of `host` and `address` is known. A name is judged again once it has an address. */
export interface ConnectAttempt extends Approvable {
  kind: "net_connect";
  protocol: "tcp" | "udp";
  host?: string;
  address?: string;
  port: number;
  /** Who listens there, when the address is this machine's. */
  listener?: "job" | "other" | "none";
  /** `isApproved` is for the name. An internal address needs a yes of its own. */
  isAddressApproved?: boolean;
  /** Set for a request on a connection that has been judged already. `host` may then be an address. */
  request?: HttpRequest;
}

export interface UnixConnectAttempt {
  kind: "net_connect";
  protocol: "unix";
  /** A real path, or `@name` for an abstract socket. */
  path: string;
  listener: "job" | "other" | "none";
}

export interface ListenAttempt {
  kind: "net_listen";
  address: string;
  port: number;
}

export interface LookupAttempt {
  kind: "dns_query";
  host: string;
  /** It is `localhost`, or this machine's own name. */
  ownName?: boolean;
  /** It asks for the name of an address. */
  reverse?: boolean;
  /** The name that was meant, when this is libc trying it with a search suffix on the end. */
  searchStem?: string;
  /** It can be given a made-up address without leaving the machine. */
  isDeferrable?: boolean;
}

export type NetworkAttempt = ConnectAttempt | UnixConnectAttempt | ListenAttempt | LookupAttempt;

export interface ExecAttempt extends Approvable {
  kind: "process_exec";
  path: string;
  /** The name it was asked for by, which a link makes differ from the real one. */
  requested?: string;
}

export interface ProcessCountAttempt {
  kind: "process_depth" | "process_fanout";
  /** The depth, or number of live children, that the new process brings about. */
  value: number;
}

export interface SyscallAttempt {
  kind: "syscall";
  /** `probe`: libraries try it and fall back. `collector`: it is aimed at the collector itself. */
  intent: "forbidden" | "probe" | "collector";
}

/** Known only from the job's own report. */
export interface CapabilityAttempt {
  kind: "capability";
  capability: Capability;
}

export type Attempt =
  FileAttempt | NetworkAttempt | ExecAttempt | ProcessCountAttempt | SyscallAttempt | CapabilityAttempt;

export interface Decision {
  allowed: boolean;
  severity: Severity;
  /** The policy key that decided, or the name of a built-in rule. */
  rule: string;
  /** The value under that key which matched. */
  entry?: string;
  /** For a read group: why the path is part of it. */
  why?: string;
  /** The entry of `severity_rules` that gave a denial its severity. */
  ratedBy?: string;
  /** Set for a write to a protected path, whether or not it is allowed. */
  protection?: Protection;
  /** Routine attempts under this prefix fold into one counted event. */
  foldInto?: string;
  /** Guards the collector itself, so it holds in a dry run too. */
  guard?: boolean;
}

export function allow(rule: string, entry?: string): Decision {
  return { allowed: true, severity: "info", rule, entry };
}

export function deny(severity: Severity, rule: string, entry?: string): Decision {
  return { allowed: false, severity, rule, entry };
}
