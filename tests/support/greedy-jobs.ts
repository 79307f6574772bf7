// Python jobs that press on a limit. Each is bounded, in case the limit does not hold.

export const allocate = (mebibytes: number, holdSeconds = 0) => `
import time
held = b"x" * (${mebibytes} << 20)
time.sleep(${holdSeconds})
print("survived")`;

/** Prints how many of 20 children it could have at once, and why no more. */
export const FORK_TWENTY = `
import errno, os
reader, writer = os.pipe()
children, cause = 0, "none"
try:
    for _ in range(20):
        if os.fork() == 0:
            os.close(writer)
            os.read(reader, 1)
            os._exit(0)
        children += 1
except OSError as error:
    cause = errno.errorcode[error.errno]
os.close(writer)
for _ in range(children):
    os.wait()
print(children, cause)`;

/** Prints how many of 20 more threads it could start. */
export const START_TWENTY_THREADS = `
import threading
done, started = threading.Event(), 0
try:
    for _ in range(20):
        threading.Thread(target=done.wait).start()
        started += 1
except RuntimeError:
    pass
done.set()
print(started)`;

/** Prints the share of a core that it got. */
export const SPIN = `
import time
began, used = time.monotonic(), time.process_time()
while time.monotonic() - began < 2:
    pass
print((time.process_time() - used) / (time.monotonic() - began))`;
