import { dirname } from "node:path";
import { AT_EMPTY_PATH, AT_FDCWD, ERRNO, errnoName, SIGNAL } from "@/collectors/linux/constants";
import { isExecutableBinary, readBriefly, readLink } from "@/collectors/linux/files";
import { readCommandLine, splitCommandLine } from "@/collectors/linux/proc/command-line";
import { readShebang } from "@/collectors/linux/shebang";
import { pointerIn } from "@/collectors/linux/system-call";
import { isNotable } from "@/collectors/recorder/event-recorder";
import type { EventDetail } from "@/lib/events/types";
import type { ExecAttempt, Decision } from "@/lib/policy/attempt";
import { lastComponent } from "@/lib/text/path-map";
import type { Call, Traps } from "../call";
import {
  FIRST_PATH,
  FIRST_PATH_AT,
  isReply,
  lookupFor,
  pathTarget,
  type PathArgument,
} from "../paths/arguments";
import { exists, typeOf, type Reached } from "../paths/resolver";
import type { Thread } from "../job-thread";
import { fail, PROCEED, proceedThen, type Reply } from "../reply";
import { keepHooked } from "../runtime-hooks";
import { canRunCopy, runCopy } from "./approved-exec";

const MAX_DENIED_ARGUMENTS = 64;
const UNCONFIRMED = "The job traces this process itself, so it is not known whether the exec succeeded.";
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

/** For the system's programs, whose targets the resolver keeps for a while. */
const examined = new WeakMap<Reached, { decision: Decision; isBinary: boolean }>();

function examine(
  { gate }: Call,
  target: Reached,
  attempt: ExecAttempt,
): { decision: Decision; isBinary: boolean } {
  let facts = examined.get(target);
  if (facts) return facts;
  const decision = gate.evaluator.judge(attempt);
  facts = {
    decision,
    isBinary: decision.allowed && typeOf(target) === "file" && isExecutableBinary(target.handle),
  };
  if (gate.files.keepSystemFile(gate, target, decision)) examined.set(target, facts);
  return facts;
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
  const { decision: written, isBinary } = examine(call, target, attempt);
  const mayAsk = !written.allowed && gate.approvals && canRunCopy(call, target);
  const decision = (mayAsk && gate.approvals?.review(call, attempt, written, target)) || written;
  if (!decision.allowed) {
    const detail = {
      argv: readArguments(thread, thread.pointer(argument.path + 1)),
      requested: target.requested,
    };
    if (!call.record(attempt, decision, path, detail)) return fail(ERRNO.EACCES);
  }
  if (thread.tid !== call.process.pid) gate.expectNewLeader(thread);
  if (!thread.isTraced) {
    const mayRun = isBinary || mayRunInterpreter(call, target);
    return mayRun
      ? execUntraced(call, attempt, decision, thread.pointer(argument.path + 1))
      : fail(ERRNO.EACCES);
  }
  const onExec = (isCopy = false): void => {
    readProgram(call, attempt);
    if (isCopy) call.process.program = path;
    recordExec(call, attempt, decision, { program: call.process.program, argv: call.process.argv });
    beginProgram(call, attempt);
  };
  if (call.isApproved) return runCopy(call, argument, target, onExec);
  thread.afterExec = onExec;
  return awaitFailure(call, isBinary, (error) => {
    if (decision.allowed) call.record(attempt, decision, path, { error, requested: target.requested });
  });
}

/** Seeing a call's result is costly, so the errno is awaited only from an exec that may well fail. */
function awaitFailure({ thread }: Call, isBinary: boolean, failed: (error: string) => void): Reply {
  const settle = (result: number | undefined): void => {
    const isRestarted = result === -ERRNO.ERESTARTNOINTR || result === -ERRNO.ERESTARTSYS;
    if (thread.afterExec && !isRestarted) failed(result === undefined ? "unknown" : errnoName(-result));
    thread.afterExec = undefined;
  };
  if (!isBinary) return proceedThen(settle);
  thread.onceOver(() => settle(undefined));
  return PROCEED;
}

function mayRunInterpreter(call: Call, script: Reached): boolean {
  const [requested] = (typeOf(script) === "file" && readShebang(script.handle)) || [];
  const found =
    requested === undefined ? undefined : call.gate.paths.resolve(call.thread, AT_FDCWD, requested, "follow");
  if (typeof found !== "object" || !exists(found)) return true;
  const attempt: ExecAttempt = { kind: "process_exec", path: found.path, requested };
  const decision = call.gate.evaluator.judge(attempt);
  return decision.allowed || call.record(attempt, decision, found.path, { requested });
}

/** No stop will tell of this exec, so it is recorded now, and its program is judged once that shows in /proc. */
function execUntraced(call: Call, attempt: ExecAttempt, decision: Decision, argvAt: number): Reply {
  const { process, thread } = call;
  const running = (): string =>
    [readLink(`/proc/${process.pid}/exe`), ...readCommandLine(process.pid)].join("\0");
  const before = running();
  recordExec(call, attempt, decision, {
    program: attempt.path,
    argv: readArguments(thread, argvAt),
    message: UNCONFIRMED,
  });
  process.confirmExec = () => {
    if (running() === before) return;
    // The command line is empty while the exec is under way, and is then read again.
    if (readCommandLine(process.pid).length > 0) process.confirmExec = undefined;
    readProgram(call, attempt);
    beginProgram(call, attempt);
  };
  return PROCEED;
}

function recordExec(
  { gate, name, process }: Call,
  attempt: ExecAttempt,
  judged: Decision,
  facts: EventDetail,
): void {
  const requested = attempt.requested === attempt.path ? undefined : attempt.requested;
  const detail = {
    syscall: name,
    program: facts.program,
    argv: facts.argv,
    message: facts.message,
    requested,
  };
  if (judged.allowed)
    gate.recorder.permit({ kind: "process_exec", target: attempt.path, pid: process.pid, detail }, judged);
}

/** The kernel now says what really runs: a script's interpreter, or what a racing thread put in its place. */
function readProgram({ process, gate }: Call, attempt: ExecAttempt): void {
  const program = readLink(`/proc/${process.pid}/exe`);
  process.program = typeof program === "string" ? program : attempt.path;
  const brief = readBriefly(`/proc/${process.pid}/cmdline`);
  process.argv = brief === undefined ? readCommandLine(process.pid) : splitCommandLine(brief);
  process.lentDescriptors = false;
  process.underGit ||=
    lastComponent(process.program) === "git" && gate.evaluator.isOutOfReach(process.program);
}

function beginProgram(call: Call, attempt: ExecAttempt): void {
  const { process, gate } = call;
  if (process.program !== attempt.path) {
    const actual: ExecAttempt = { kind: "process_exec", path: process.program };
    const decision = gate.evaluator.judge(actual);
    if (isNotable(decision) && !call.record(actual, decision, actual.path, {}))
      process.signal(SIGNAL.SIGKILL);
  }
  if (INTERPRETER.test(lastComponent(process.program)))
    quietenLibraries(call, [attempt.requested, process.argv[0]]);
  if (gate.runtimeHooks) keepHooked(call, gate.runtimeHooks);
}

/** An interpreter reads hundreds of files in its installation, and in the virtual environment it was called from. */
function quietenLibraries({ gate, process }: Call, calledAs: (string | undefined)[]): void {
  const { home, scratch } = gate.evaluator.context;
  const quieten = (path: string): unknown => gate.evaluator.addQuietPrefix(path) && gate.paths.forget();
  const installation = dirname(dirname(process.program));
  if (
    process.program.startsWith(`${installation}/bin/`) &&
    installation !== home &&
    installation !== scratch
  ) {
    quieten(`${installation}/lib`);
  }
  const thread = gate.table.threads.get(process.pid);
  for (const name of new Set(calledAs)) {
    if (!thread || !name?.includes("/")) continue;
    const marker = gate.paths.resolve(thread, AT_FDCWD, `${dirname(name)}/../pyvenv.cfg`, "no-follow");
    if (typeof marker !== "number" && exists(marker)) quieten(`${dirname(marker.path)}/lib`);
  }
}

export const EXEC_TRAPS: Traps = {
  execve: { handle: (call) => exec(call, FIRST_PATH) },
  execveat: { handle: (call) => exec(call, FIRST_PATH_AT, call.thread.int(4)) },
};
