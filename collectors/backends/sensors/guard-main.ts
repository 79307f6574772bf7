/**
 * The guard is the process that holds the fanotify group. The kernel waits for its answers without a time limit,
 * also on behalf of processes that have nothing to do with the job. So:
 *
 * - It lets other processes' opens through at once. Only the job's wait for the watcher.
 * - The kernel kills it if it stalls. That closes the group, which lets every open through.
 * - It ends when the watcher does.
 */
import { fstatSync, readSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { StringDecoder } from "node:string_decoder";
import { syscallNumber } from "@/collectors/linux/architecture";
import { BpfMap } from "@/collectors/linux/bpf-map";
import { ERRNO, F_SETFL, O_ACCMODE, O_NONBLOCK, O_RDONLY } from "@/collectors/linux/constants";
import { OpenPermissions, type HeldOpen } from "@/collectors/linux/fanotify";
import { KillTimer } from "@/collectors/linux/kill-timer";
import { syscall, words } from "@/collectors/linux/libc";
import { readCgroupOf } from "@/collectors/linux/proc/ids";
import { fieldOf, readProcLink, readProcText } from "@/collectors/linux/proc/read";
import { readStat } from "@/collectors/linux/proc/stat";
import { orUndefined } from "@/lib/node/system/errors";
import { isWithin } from "@/lib/text/path-map";
import type { GuardOrder, GuardReport, GuardScope } from "./guard-protocol";

const STALL_SECONDS = 5;
const TICK_NS = 250e6;
const [POLLIN, POLLOUT] = [1, 4];
const [ORDERS, REPORTS] = [0, 1];
/** Which argument holds the flags, by the number of the call. */
const FLAGS_ARGUMENT = new Map([
  [syscallNumber("open"), 1],
  [syscallNumber("openat"), 2],
]);

const permissions = new OpenPermissions();
const timer = new KillTimer(STALL_SECONDS);
const waiting = new Map<number, HeldOpen>();
let scope: GuardScope = {};
let jobs: BpfMap | undefined;
let lastId = 0;

/** A watcher that is not reading must not hold the guard up, so reports wait here. */
let unsent = Buffer.alloc(0);

function report(message: GuardReport): void {
  unsent = Buffer.concat([unsent, Buffer.from(`${JSON.stringify(message)}\n`)]);
}

function sendReports(): void {
  if (unsent.length > 0)
    unsent = unsent.subarray(Math.max(0, syscall("write", REPORTS, unsent, unsent.length)));
}

function isJobs(pid: number): boolean {
  if (jobs) return jobs.has(pid);
  if (scope.cgroup !== undefined) return isWithin(readCgroupOf(pid) ?? "", scope.cgroup);
  for (let ancestor = pid; ancestor > 1; ancestor = readStat(ancestor)?.ppid ?? 0)
    if (ancestor === scope.rootPid) return true;
  return false;
}

/** fanotify does not say how a file is being opened, but the thread is still in its call. */
function isOpeningToWrite(tid: number): boolean {
  const [number, ...args] = (readProcText(`${tid}/syscall`) ?? "").split(" ");
  if (Number(number) === syscallNumber("creat")) return true;
  const flags = args[FLAGS_ARGUMENT.get(Number(number)) ?? -1];
  return flags !== undefined && Number(BigInt(flags) & BigInt(O_ACCMODE)) !== O_RDONLY;
}

function consider(open: HeldOpen): void {
  const pid = Number(fieldOf(readProcText(`${open.tid}/status`) ?? "", "Tgid"));
  if (!pid || !isJobs(pid)) return void permissions.answer(open, true);
  const { dev, ino } = fstatSync(open.descriptor, { bigint: true });
  const path = readProcLink(`self/fd/${open.descriptor}`) ?? "";
  waiting.set(++lastId, open);
  report({
    type: "open",
    id: lastId,
    pid,
    path,
    inode: `${dev}:${ino}`,
    isWrite: isOpeningToWrite(open.tid),
  });
}

function mark(paths: string[]): void {
  const failed = paths.filter((path) => {
    attend();
    const result = permissions.mark(path);
    return result < 0 && result !== -ERRNO.ENOENT;
  });
  attend();
  report({ type: "marked", failed });
}

function attend(): void {
  timer.restart();
  permissions.receive().forEach(consider);
}

function obey(order: GuardOrder): void {
  if (order.type === "scope") {
    jobs?.close();
    jobs = order.mapId === undefined ? undefined : BpfMap.open(order.mapId);
    return void (scope = order);
  }
  if (order.type === "mark") return mark(order.paths);
  const open = waiting.get(order.id);
  waiting.delete(order.id);
  const wasWaiting = open !== undefined && permissions.answer(open, order.isAllowed);
  if (!order.isAllowed) report({ type: "refusal", id: order.id, isRefused: wasWaiting });
}

/** Waits for a moment at most, and says whether there are orders to read. */
function poll(): boolean {
  const descriptors = Int32Array.of(
    ORDERS,
    POLLIN,
    permissions.descriptor,
    POLLIN,
    REPORTS,
    unsent.length > 0 ? POLLOUT : 0,
  );
  syscall("ppoll", Buffer.from(descriptors.buffer), 3, words(0, TICK_NS), null, 0);
  return (descriptors[1] ?? 0) >>> 16 !== 0;
}

// Other processes wait for it, so a busy job should not keep it from a processor.
orUndefined(() => setPriority(constants.priority.PRIORITY_HIGHEST));
syscall("fcntl", REPORTS, F_SETFL, O_NONBLOCK);
report({ type: "ready" });
const [input, decoder] = [Buffer.alloc(65_536), new StringDecoder()];
for (let unfinished = ""; ;) {
  attend();
  sendReports();
  if (poll()) {
    const length = readSync(ORDERS, input);
    if (length === 0) process.exit(0);
    const lines = (unfinished + decoder.write(input.subarray(0, length))).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) obey(JSON.parse(line) as GuardOrder);
  }
}
