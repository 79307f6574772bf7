// A process that confines itself and then becomes the job. Landlock, seccomp and capabilities are per
// thread, so everything here, the exec too, happens on the one main thread.
import { fstatSync, readFileSync, writeSync } from "node:fs";
import { cString } from "@/collectors/linux/byte-strings";
import { dropAllCapabilities, mayAdministerSystem } from "@/collectors/linux/capabilities";
import {
  ERRNO,
  errnoName,
  FCNTL,
  OPEN,
  PRCTL,
  SECCOMP_NEW_LISTENER,
  SECCOMP_WAIT_KILLABLE_RECV,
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
const LAST_SIGNAL = 64;
const SIGNAL_SET_SIZE = 8;
const SET_MASK = 2;
const OPEN_FILE_LIMIT = 7;
const CLOSE_ON_EXEC = { flag: 1, range: 4 } as const;
const SET_FILTER = 1;
const FILTER_INSTRUCTION_SIZE = 8;
/** Without it, kernels before 5.16 slow a filtered process down against speculation attacks. */
const KEEP_SPECULATION = 4;

function giveUp(failure: LaunchFailure): never {
  writeSync(LAUNCHER_DESCRIPTOR.failure, JSON.stringify(failure));
  syscall("exit_group", failure.status);
  throw new Error("exit_group returned");
}

/** Node has changed signals, limits and descriptors to suit itself, and exec would keep all that. */
function undoNodeSettings(plan: LaunchPlan): void {
  const limit = words(0, 0);
  must("prlimit64", 0, OPEN_FILE_LIMIT, null, limit);
  const hard = limit.readBigUInt64LE(8);
  must("prlimit64", 0, OPEN_FILE_LIMIT, words(Math.min(plan.openFileLimit, Number(hard)), hard), null);

  const defaultAction = words(0, 0, 0, 0);
  for (let signal = 1; signal <= LAST_SIGNAL; signal++) {
    syscall("rt_sigaction", signal, defaultAction, null, SIGNAL_SET_SIZE);
  }
  must("rt_sigprocmask", SET_MASK, words(0), null, SIGNAL_SET_SIZE);

  if (syscall("close_range", STDIO.length, 0xffffffff, CLOSE_ON_EXEC.range) < 0) {
    for (const open of listProcNumbers("self/fd")) syscall("fcntl", open, FCNTL.SET_FD, CLOSE_ON_EXEC.flag);
  }
  for (const descriptor of STDIO) syscall("fcntl", descriptor, FCNTL.SET_FD, 0);
}

function buildRuleset(abi: number, boundary: FileBoundary): LandlockRuleset {
  const ruleset = new LandlockRuleset(abi);
  for (const grant of planGrants(boundary, listFolder)) ruleset.grant(grant);
  // By descriptor, since the file behind /dev/stdout may have no path here, or none at all.
  for (const descriptor of STDIO) {
    const isReadOnly = (syscall("fcntl", descriptor, FCNTL.GET_FLAGS) & OPEN.ACCESS_MODE) === OPEN.READ_ONLY;
    if (!fstatSync(descriptor).isDirectory())
      ruleset.grantDescriptor(descriptor, isReadOnly ? "read" : "write");
  }
  return ruleset;
}

function confine({ landlock, unprivileged, filter, wantsListener }: LaunchPlan): void {
  const ruleset = landlock && buildRuleset(landlock.abi, landlock.boundary);
  if (unprivileged) dropAllCapabilities();
  // It stops sudo from working, so a dry run sets it only where the filter needs it.
  if (unprivileged || (filter && !mayAdministerSystem())) must("prctl", PRCTL.SET_NO_NEW_PRIVILEGES, 1);
  ruleset?.restrictThisThread();
  if (!filter) return;
  const program = Buffer.from(filter, "base64");
  const header = words(program.length / FILTER_INSTRUCTION_SIZE, 0);
  const both = Buffer.alloc(header.length + program.length, header);
  both.writeBigUInt64LE(addressOf(both) + BigInt(header.length), 8);
  program.copy(both, header.length);
  // A process can have only one listener, which a container's runtime may have taken.
  const listening = KEEP_SPECULATION | SECCOMP_NEW_LISTENER | SECCOMP_WAIT_KILLABLE_RECV;
  if (wantsListener && syscall("seccomp", SET_FILTER, listening, both) >= 0) return;
  // gVisor does not know the flag.
  if (syscall("seccomp", SET_FILTER, KEEP_SPECULATION, both) < 0) must("seccomp", SET_FILTER, 0, both);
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
