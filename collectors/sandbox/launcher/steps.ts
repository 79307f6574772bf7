// The system calls that turn the launcher into the job. Landlock, seccomp and capabilities are per thread, so one
// thread makes them all, the exec too. The gate has a traced launcher make them; an untraced one does so itself.
import { constants, fstatSync } from "node:fs";
import { cString } from "@/collectors/linux/byte-strings";
import type { Caller } from "@/collectors/linux/caller";
import { dropAllCapabilities, mayAdministerSystem } from "@/collectors/linux/capabilities";
import {
  _NSIG,
  AT_FDCWD,
  CLOSE_RANGE_CLOEXEC,
  ERRNO,
  errnoName,
  F_GETFL,
  F_SETFD,
  FD_CLOEXEC,
  O_ACCMODE,
  O_RDONLY,
  PR_SET_NO_NEW_PRIVS,
  RLIMIT_NOFILE,
  SECCOMP_FILTER_FLAG_NEW_LISTENER,
  SECCOMP_FILTER_FLAG_SPEC_ALLOW,
  SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
  SECCOMP_SET_MODE_FILTER,
  SIG_SETMASK,
} from "@/collectors/linux/constants";
import { close, pin } from "@/collectors/linux/files";
import { findProgram } from "@/collectors/linux/find-program";
import type { LandlockRuleset } from "@/collectors/linux/landlock";
import { must, stringArray, syscall, words } from "@/collectors/linux/libc";
import { listFolder, type FolderEntry } from "@/collectors/linux/list-folder";
import { fieldOf, listProcNumbers, readProcText } from "@/collectors/linux/proc/read";
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { planGrants } from "./grants";
import type { FileBoundary, LaunchFailure, LaunchPlan } from "./plan";

const STDIO = [0, 1, 2];
const SIGNAL_SET_SIZE = 8;
const FILTER_INSTRUCTION_SIZE = 8;

/** `root` leads to the job's root folder, and `stdio` are this process's descriptors of the job's streams. */
export function grantBoundary(
  ruleset: LandlockRuleset,
  boundary: FileBoundary,
  root = "",
  stdio = STDIO,
): void {
  const list = (folder: string): FolderEntry[] =>
    listFolder(root + folder).map((entry) => ({ ...entry, path: entry.path.slice(root.length) }));
  const pinned = pin(`${root}/`, true);
  for (const grant of planGrants(boundary, list)) ruleset.grant(pinned, grant);
  close(pinned);
  // By descriptor, since the file behind /dev/stdout may have no path here, or none at all.
  for (const descriptor of stdio) {
    const isReadOnly = (syscall("fcntl", descriptor, F_GETFL) & O_ACCMODE) === O_RDONLY;
    if (!fstatSync(descriptor).isDirectory())
      ruleset.grantDescriptor(descriptor, isReadOnly ? "read" : "write");
  }
}

/** Searches the job's PATH, among the files that the job will see. */
export function findCommand(
  caller: Caller,
  { argv: [name = ""], environment }: LaunchPlan,
): string | LaunchFailure {
  const searchPath = environment.find((variable) => variable.startsWith("PATH="))?.slice("PATH=".length);
  const test = (path: string): number =>
    caller.call("faccessat", AT_FDCWD, caller.place(cString(path)), constants.X_OK);
  const found = findProgram(
    name,
    searchPath,
    (path) => test(path) === 0 && test(`${path}/.`) === -ERRNO.ENOTDIR,
  );
  return found ?? { message: `${name}: command not found`, status: EXIT.notFound };
}

/** Node has changed signals, limits and descriptors to suit itself, and exec would keep all that. */
function undoNodeSettings(caller: Caller, { openFileLimit }: LaunchPlan): void {
  const limit = words(0, 0);
  must("prlimit64", 0, RLIMIT_NOFILE, null, limit);
  const hard = limit.readBigUInt64LE(8);
  caller.must(
    "prlimit64",
    0,
    RLIMIT_NOFILE,
    caller.place(words(Math.min(openFileLimit, Number(hard)), hard)),
    0,
  );

  // The default action, and also the empty set of signals.
  const zeros = caller.place(words(0, 0, 0, 0));
  const listed = fieldOf(readProcText(`${caller.tid}/status`) ?? "", "SigIgn");
  const ignored = listed === undefined ? -1n : BigInt(`0x${listed}`);
  for (let signal = 1; signal <= _NSIG; signal++)
    if ((ignored >> BigInt(signal - 1)) & 1n) caller.call("rt_sigaction", signal, zeros, 0, SIGNAL_SET_SIZE);
  caller.must("rt_sigprocmask", SIG_SETMASK, zeros, 0, SIGNAL_SET_SIZE);

  if (caller.call("close_range", STDIO.length, 0xffffffff, CLOSE_RANGE_CLOEXEC) < 0)
    for (const open of listProcNumbers(`${caller.tid}/fd`)) caller.call("fcntl", open, F_SETFD, FD_CLOEXEC);
  for (const descriptor of STDIO) caller.call("fcntl", descriptor, F_SETFD, 0);
}

/** All but the filter, which comes last. `ruleset` is the caller's own descriptor. */
export function confine(
  caller: Caller,
  plan: LaunchPlan,
  ruleset: number | undefined,
  hasFilter: boolean,
): void {
  undoNodeSettings(caller, plan);
  if (plan.unprivileged) dropAllCapabilities(caller);
  // It stops sudo from working, so a dry run sets it only where the filter needs it.
  if (plan.unprivileged || (hasFilter && !mayAdministerSystem(caller.tid)))
    caller.must("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (ruleset !== undefined) caller.must("landlock_restrict_self", ruleset, 0);
}

function placeFilter(caller: Caller, program: Buffer): number {
  const header = words(program.length / FILTER_INSTRUCTION_SIZE, 16);
  return caller.place({ bytes: Buffer.concat([header, program]), pointers: [8] });
}

export function installFilter(caller: Caller, program: Buffer): void {
  const filter = placeFilter(caller, program);
  // Without this flag, kernels before 5.16 slow a filtered process down against Spectre. gVisor rejects it.
  if (caller.call("seccomp", SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, filter) < 0)
    caller.must("seccomp", SECCOMP_SET_MODE_FILTER, 0, filter);
}

/**
 * Gives the caller's descriptor of the filter's listener, or minus the errno. It fails before Linux 5.19, and where
 * a container's runtime has taken the one listener that a process can have.
 */
export function installListeningFilter(caller: Caller, program: Buffer): number {
  const flags =
    SECCOMP_FILTER_FLAG_SPEC_ALLOW |
    SECCOMP_FILTER_FLAG_NEW_LISTENER |
    SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  return caller.call("seccomp", SECCOMP_SET_MODE_FILTER, flags, placeFilter(caller, program));
}

/** Gives the arguments of each `execve` to try, takes the errno with which it failed, and ends with the failure. */
export function* execAttempts(
  caller: Caller,
  program: string,
  { argv, environment }: LaunchPlan,
): Generator<number[], LaunchFailure, number> {
  const [name, ...args] = argv;
  const variables = caller.place(stringArray(environment));
  const run = (path: string, command: string[]): number[] => [
    caller.place(cString(path)),
    caller.place(stringArray(command)),
    variables,
  ];
  let errno = yield run(program, argv);
  // As in a shell, a script with no #! line is a shell script.
  if (errno === ERRNO.ENOEXEC) errno = yield run("/bin/sh", ["/bin/sh", program, ...args]);
  if (errno === ERRNO.ENOENT)
    return { message: `${name}: no such file or interpreter`, status: EXIT.notFound };
  const cause = errno === ERRNO.EACCES ? "permission denied" : errnoName(errno);
  return { message: `${name}: cannot be run: ${cause}`, status: EXIT.notExecutable };
}

export function failureToConfine(error: unknown): LaunchFailure {
  return { message: `the job could not be confined: ${messageOf(error)}`, status: EXIT.collectorFailed };
}
