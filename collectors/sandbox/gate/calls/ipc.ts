// System V objects and message queues belong to the whole machine, and Landlock does not cover them.
import { ERRNO, IPC_CREAT, IPC_PRIVATE } from "@/collectors/linux/constants";
import { syscall } from "@/collectors/linux/libc";
import type { Call, Trap, Traps } from "../call";
import { answer, fail, PROCEED, type Reply } from "../reply";

type Getter = "shmget" | "semget" | "msgget";

function refuse(call: Call): Reply {
  return call.forbid("forbidden", { message: "It was aimed at another program's IPC object." }, ERRNO.EACCES);
}

function unlessPrivate(handle: Trap["handle"]): Trap {
  return {
    handle: (call) => (call.gate.confinement.namespaces ? PROCEED : handle(call)),
    mayBlock: true,
    ungated: { errno: ERRNO.EACCES },
  };
}

function get(getter: Getter, flagsArgument: number): Trap {
  return unlessPrivate((call) => {
    const { ownIpcObjects } = call.gate;
    const key = call.thread.int(0);
    const existing = key === IPC_PRIVATE ? -ERRNO.ENOENT : syscall(getter, key, 0, 0);
    if (existing !== -ERRNO.ENOENT)
      return ownIpcObjects.has(`${getter} ${existing}`) ? PROCEED : refuse(call);
    if (key !== IPC_PRIVATE && !(call.thread.int(flagsArgument) & IPC_CREAT)) return fail(ERRNO.ENOENT);
    const { thread } = call;
    call.onReturn((id) => ownIpcObjects.add(`${getter} ${id}`));
    // The gate would not learn the id that an untraced thread gets, so it makes the object itself.
    return thread.isTraced ? PROCEED : answer(syscall(getter, key, thread.long(1), thread.long(2)));
  });
}

function use(getter: Getter): Trap {
  return unlessPrivate((call) =>
    call.gate.ownIpcObjects.has(`${getter} ${call.thread.int(0)}`) ? PROCEED : refuse(call),
  );
}

export const IPC_TRAPS: Traps = {
  shmget: get("shmget", 2),
  shmat: use("shmget"),
  shmctl: use("shmget"),
  semget: get("semget", 2),
  semop: use("semget"),
  semtimedop: use("semget"),
  semctl: use("semget"),
  msgget: get("msgget", 1),
  msgsnd: use("msgget"),
  msgrcv: use("msgget"),
  msgctl: use("msgget"),
  mq_open: unlessPrivate(refuse),
  mq_unlink: unlessPrivate(refuse),
};
