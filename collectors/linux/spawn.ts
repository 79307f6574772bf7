import { cString } from "./byte-strings";
import { errnoName, O_CLOEXEC } from "./constants";
import { bytesOf, libc, must, stringArray } from "./libc";

const initActions = libc.func("int posix_spawn_file_actions_init(void *actions)");
const addDuplicate = libc.func("int posix_spawn_file_actions_adddup2(void *actions, int from, int to)");
const destroyActions = libc.func("int posix_spawn_file_actions_destroy(void *actions)");
const posixSpawn = libc.func("int posix_spawn(void *, void *, void *, void *, void *, void *)");

const ACTIONS_SIZE = 256;
const MFD_CLOEXEC = 1;

/**
 * Starts a child of this thread, in which `descriptors[n]` becomes descriptor n.
 * `child_process` will not do: libuv waits for its children and would swallow their ptrace stops.
 */
export function spawn(
  argv: readonly string[],
  environment: readonly string[],
  descriptors: number[],
): number {
  const actions = Buffer.alloc(ACTIONS_SIZE);
  const pid = Buffer.alloc(4);
  initActions(actions);
  descriptors.forEach((from, to) => addDuplicate(actions, from, to));
  const program = argv[0] ?? "";
  const lists = [argv, environment].map((strings) => bytesOf(stringArray(strings)));
  const errno = posixSpawn(pid, cString(program), actions, null, ...lists);
  destroyActions(actions);
  if (errno !== 0) throw new Error(`${program} could not be started: ${errnoName(errno)}`);
  return pid.readInt32LE();
}

export function makePipe(): { reader: number; writer: number } {
  const ends = Buffer.alloc(8);
  must("pipe2", ends, O_CLOEXEC);
  return { reader: ends.readInt32LE(0), writer: ends.readInt32LE(4) };
}

export function makeMemoryFile(name: string): number {
  return must("memfd_create", cString(name), MFD_CLOEXEC);
}
