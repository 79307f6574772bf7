import { dirname } from "node:path";
import { AT_EMPTY_PATH, AT_FDCWD, ERRNO, errnoName, SIGNAL } from "@/collectors/linux/constants";
import { readLink } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { readCommandLine } from "@/collectors/linux/proc/command-line";
import { pointerIn } from "@/collectors/linux/tracee";
import { isNotable } from "@/collectors/recorder/event-recorder";
import type { ExecAttempt, Decision } from "@/lib/policy/attempt";
import { lastComponent } from "@/lib/text/path-map";
import type { Call, Traps } from "../call";
import {
  FIRST_PATH,
  FIRST_PATH_AT,
  isReply,
  lookupFor,
  pathTarget,
  proceedTo,
  type PathArgument,
} from "../paths/arguments";
import { exists } from "../paths/resolver";
import type { Thread } from "../processes";
import { fail, proceedThen, type Reply } from "../reply";
import { keepHooked } from "../runtime-hooks";

const MAX_DENIED_ARGUMENTS = 64;
const INTERPRETER = /^(python|pypy|node|ruby|perl|php|java|julia|go|rustc|cargo)[\d.]*$/;

function readArguments(thread: Thread, address: number): string[] {
  const argv: string[] = [];
  while (argv.length < MAX_DENIED_ARGUMENTS) {
    const slot = thread.readBytes(address + argv.length * 8, 8);
    const argument = slot && thread.readString(pointerIn(slot, 0));
    if (typeof argument !== "string") break;
    argv.push(argument);
  }
  return argv;
}

function exec(call: Call, argument: PathArgument, flags = 0): Reply {
  const { thread, gate } = call;
  const target = pathTarget(call, argument, lookupFor(flags), { mayBeEmpty: (flags & AT_EMPTY_PATH) !== 0 });
  if (isReply(target)) return target;
  // A search of PATH comes here once for every folder that lacks the program.
  if (!exists(target)) {
    gate.files.mayRead(call, target, "read");
    return fail(-target.status);
  }

  const path = target.anonymous ? String(readLink(target.handle)) : gate.files.judgedPath(target);
  const attempt: ExecAttempt = { kind: "process_exec", path, requested: target.requested };
  const decision = gate.evaluator.judge(attempt);
  if (!decision.allowed) {
    const detail = {
      argv: readArguments(thread, thread.pointer(argument.path + 1)),
      requested: target.requested,
    };
    if (!call.record(attempt, decision, path, detail)) return fail(ERRNO.EACCES);
  }
  const reply = proceedThen((result) => {
    thread.afterExec = undefined;
    if (result < 0 && decision.allowed)
      call.record(attempt, decision, path, { error: errnoName(-result), requested: target.requested });
  });
  thread.afterExec = () => finishExec(call, attempt, decision);
  return proceedTo(call, [target], reply);
}

/** The kernel now says what really runs: a script's interpreter, or what a racing thread put in its place. */
function finishExec(call: Call, attempt: ExecAttempt, judged: Decision): void {
  const { process, gate } = call;
  const program = readLink(`/proc/${process.pid}/exe`);
  process.program = typeof program === "string" ? program : attempt.path;
  process.argv = readCommandLine(process.pid);
  process.lentDescriptors = false;
  process.underGit ||=
    lastComponent(process.program) === "git" && gate.evaluator.isOutOfReach(process.program);

  const requested = attempt.requested === attempt.path ? undefined : attempt.requested;
  const detail = { syscall: call.name, program: process.program, argv: process.argv, requested };
  if (judged.allowed)
    gate.recorder.permit({ kind: "process_exec", target: attempt.path, pid: process.pid, detail }, judged);
  if (process.program !== attempt.path) {
    const actual: ExecAttempt = { kind: "process_exec", path: process.program };
    const decision = gate.evaluator.judge(actual);
    if (isNotable(decision) && !call.record(actual, decision, actual.path, {}))
      syscall("kill", process.pid, SIGNAL.SIGKILL);
  }
  if (INTERPRETER.test(lastComponent(process.program)))
    quietenLibraries(call, [attempt.requested, process.argv[0]]);
  if (gate.runtimeHooks) keepHooked(call, gate.runtimeHooks);
}

/** An interpreter reads hundreds of files in its installation, and in the virtual environment it was called from. */
function quietenLibraries({ gate, process }: Call, calledAs: (string | undefined)[]): void {
  const { home, scratch } = gate.evaluator.context;
  const installation = dirname(dirname(process.program));
  if (
    process.program.startsWith(`${installation}/bin/`) &&
    installation !== home &&
    installation !== scratch
  ) {
    gate.evaluator.addQuietPrefix(`${installation}/lib`);
  }
  const thread = gate.table.threads.get(process.pid);
  for (const name of new Set(calledAs)) {
    if (!thread || !name?.includes("/")) continue;
    const marker = gate.paths.resolve(thread, AT_FDCWD, `${dirname(name)}/../pyvenv.cfg`, "no-follow");
    if (typeof marker !== "number" && exists(marker))
      gate.evaluator.addQuietPrefix(`${dirname(marker.path)}/lib`);
  }
}

export const EXEC_TRAPS: Traps = {
  execve: { handle: (call) => exec(call, FIRST_PATH) },
  execveat: { handle: (call) => exec(call, FIRST_PATH_AT, call.thread.int(4)) },
};
