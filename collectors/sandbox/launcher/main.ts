// A process that confines itself and then becomes the job. Landlock, seccomp and capabilities are per
// thread, so everything here, the exec too, happens on the one main thread.
import { fstatSync, readFileSync, writeSync } from "node:fs";
import { cString } from "@/collectors/linux/byte-strings";
import { dropAllCapabilities, mayAdministerSystem } from "@/collectors/linux/capabilities";
import {
  _NSIG,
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
import { findProgram } from "@/collectors/linux/find-program";
import { LandlockRuleset } from "@/collectors/linux/landlock";
import { addressOf, must, stringArray, syscall, words } from "@/collectors/linux/libc";
import { listFolder } from "@/collectors/linux/list-folder";
import { listProcNumbers } from "@/collectors/linux/proc/read";
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { planGrants } from "./grants";
import { LAUNCHER_DESCRIPTOR, type FileBoundary, type LaunchFailure, type LaunchPlan } from "./plan";

const STDIO = [0, 1, 2];
const SIGNAL_SET_SIZE = 8;
const FILTER_INSTRUCTION_SIZE = 8;

function giveUp(failure: LaunchFailure): never {
  writeSync(LAUNCHER_DESCRIPTOR.failure, JSON.stringify(failure));
  syscall("exit_group", failure.status);
  throw new Error("exit_group returned");
}

/** Node has changed signals, limits and descriptors to suit itself, and exec would keep all that. */
function undoNodeSettings(plan: LaunchPlan): void {
  const limit = words(0, 0);
  must("prlimit64", 0, RLIMIT_NOFILE, null, limit);
  const hard = limit.readBigUInt64LE(8);
  must("prlimit64", 0, RLIMIT_NOFILE, words(Math.min(plan.openFileLimit, Number(hard)), hard), null);

  const defaultAction = words(0, 0, 0, 0);
  for (let signal = 1; signal <= _NSIG; signal++) {
    syscall("rt_sigaction", signal, defaultAction, null, SIGNAL_SET_SIZE);
  }
  must("rt_sigprocmask", SIG_SETMASK, words(0), null, SIGNAL_SET_SIZE);

  if (syscall("close_range", STDIO.length, 0xffffffff, CLOSE_RANGE_CLOEXEC) < 0) {
    for (const open of listProcNumbers("self/fd")) syscall("fcntl", open, F_SETFD, FD_CLOEXEC);
  }
  for (const descriptor of STDIO) syscall("fcntl", descriptor, F_SETFD, 0);
}

function buildRuleset(abi: number, boundary: FileBoundary): LandlockRuleset {
  const ruleset = new LandlockRuleset(abi);
  for (const grant of planGrants(boundary, listFolder)) ruleset.grant(grant);
  // By descriptor, since the file behind /dev/stdout may have no path here, or none at all.
  for (const descriptor of STDIO) {
    const isReadOnly = (syscall("fcntl", descriptor, F_GETFL) & O_ACCMODE) === O_RDONLY;
    if (!fstatSync(descriptor).isDirectory())
      ruleset.grantDescriptor(descriptor, isReadOnly ? "read" : "write");
  }
  return ruleset;
}

function confine({ landlock, unprivileged, filter, wantsListener }: LaunchPlan): void {
  const ruleset = landlock && buildRuleset(landlock.abi, landlock.boundary);
  if (unprivileged) dropAllCapabilities();
  // It stops sudo from working, so a dry run sets it only where the filter needs it.
  if (unprivileged || (filter && !mayAdministerSystem())) must("prctl", PR_SET_NO_NEW_PRIVS, 1);
  ruleset?.restrictThisThread();
  if (!filter) return;
  const program = Buffer.from(filter, "base64");
  const header = words(program.length / FILTER_INSTRUCTION_SIZE, 0);
  const both = Buffer.alloc(header.length + program.length, header);
  both.writeBigUInt64LE(addressOf(both) + BigInt(header.length), 8);
  program.copy(both, header.length);
  // A process can have only one listener, which a container's runtime may have taken.
  const listening =
    SECCOMP_FILTER_FLAG_SPEC_ALLOW |
    SECCOMP_FILTER_FLAG_NEW_LISTENER |
    SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  if (wantsListener && syscall("seccomp", SECCOMP_SET_MODE_FILTER, listening, both) >= 0) return;
  // Without this flag, kernels before 5.16 slow a filtered process down against Spectre. gVisor rejects it.
  if (syscall("seccomp", SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, both) < 0)
    must("seccomp", SECCOMP_SET_MODE_FILTER, 0, both);
}

function launch(): never {
  readFileSync(LAUNCHER_DESCRIPTOR.hold);
  const plan = JSON.parse(readFileSync(LAUNCHER_DESCRIPTOR.plan, "utf8")) as LaunchPlan;
  const [name = "", ...args] = plan.argv;
  const searchPath = plan.environment.find((variable) => variable.startsWith("PATH="))?.slice("PATH=".length);
  const program = findProgram(name, searchPath);
  if (!program) giveUp({ message: `${name}: command not found`, status: EXIT.notFound });

  undoNodeSettings(plan);
  confine(plan);
  const environment = stringArray(plan.environment);
  let errno = -syscall("execve", cString(program), stringArray(plan.argv), environment);
  // As in a shell, a script with no #! line is a shell script.
  if (errno === ERRNO.ENOEXEC) {
    errno = -syscall("execve", cString("/bin/sh"), stringArray(["/bin/sh", program, ...args]), environment);
  }
  if (errno === ERRNO.ENOENT)
    giveUp({ message: `${name}: no such file or interpreter`, status: EXIT.notFound });
  const cause = errno === ERRNO.EACCES ? "permission denied" : errnoName(errno);
  giveUp({ message: `${name}: cannot be run: ${cause}`, status: EXIT.notExecutable });
}

try {
  launch();
} catch (error) {
  giveUp({ message: `the job could not be confined: ${messageOf(error)}`, status: EXIT.collectorFailed });
}
