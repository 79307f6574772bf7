import { ERRNO, SIGNAL } from "./constants";
import { addressOf, boundCall, libc } from "./libc";

const POLLIN = 1;
const POLLHUP = 0x10;
const UV_RUN_NOWAIT = 2;
const UV_SIGNAL = 16;
// Positions in one block of 32-bit words: two `struct pollfd`, then a `struct timespec`.
const CHILDREN = 0;
const OTHER = 2;
const TIMEOUT = 4;

const ppoll = boundCall("ppoll");
const allocate = libc.func("void *calloc(size_t count, size_t size)");
const loopSize = libc.func("size_t uv_loop_size()");
const handleSize = libc.func("size_t uv_handle_size(int type)");
const initLoop = libc.func("int uv_loop_init(void *loop)");
const runLoop = libc.func("int uv_run(void *loop, int mode)");
const descriptorOfLoop = libc.func("int uv_backend_fd(void *loop)");
const initSignal = libc.func("int uv_signal_init(void *loop, void *handle)");
const startSignal = libc.func("int uv_signal_start(void *handle, void *callback, int signal)");

/**
 * Waits for two things at once: a change in a child or tracee, and input on one descriptor. Only SIGCHLD tells of
 * the first, and the kernel may give that to any of Node's threads. libuv's handler turns it into input wherever
 * it lands, so this keeps a libuv loop of its own for that one signal.
 */
export class Poller {
  /** A child or tracee may have changed. */
  hasChange = false;
  /** The descriptor is readable. */
  hasInput = false;
  /** Never freed, because the signal's handler may read it after this thread has ended. */
  private readonly loop = allocate(1, loopSize()) as bigint;
  private readonly block = new Int32Array(new ArrayBuffer(32));
  private readonly blockAt = Number(addressOf(Buffer.from(this.block.buffer)));
  /** A descriptor whose other end has gone, and which would otherwise end every wait at once. */
  private hungUp = -1;

  constructor() {
    const signal = allocate(1, handleSize(UV_SIGNAL)) as bigint;
    // Any harmless C function serves as the callback.
    const failed =
      initLoop(this.loop) ||
      initSignal(this.loop, signal) ||
      startSignal(signal, libc.symbol("getpid"), SIGNAL.SIGCHLD);
    if (failed) throw new Error(`SIGCHLD cannot be watched: error ${-failed}`);
    runLoop(this.loop, UV_RUN_NOWAIT);
    this.block[CHILDREN] = descriptorOfLoop(this.loop);
  }

  /** Waits for at most 999 ms. A descriptor of -1 is ignored. */
  wait(descriptor: number, timeoutMs: number): void {
    const { block } = this;
    block[OTHER] = descriptor === this.hungUp ? -1 : descriptor;
    block[CHILDREN + 1] = block[OTHER + 1] = POLLIN;
    block[TIMEOUT + 2] = timeoutMs * 1e6;
    const ready = ppoll(this.blockAt, 2, this.blockAt + TIMEOUT * 4, 0);
    const events = (block[OTHER + 1] ?? 0) >>> 16;
    if (events & POLLHUP) this.hungUp = descriptor;
    this.hasInput = (events & POLLIN) !== 0;
    this.hasChange = ready === -ERRNO.EINTR || (block[CHILDREN + 1] ?? 0) >>> 16 !== 0;
    if (this.hasChange) runLoop(this.loop, UV_RUN_NOWAIT);
  }
}
