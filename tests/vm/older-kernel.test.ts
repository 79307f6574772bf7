import { expect, test } from "vitest";
import { DECOY, describeEachSetup, makeGuestSandbox, python, quote, USERS } from "./guest";

const truncations = (path: string) => `
import ctypes, errno, os, struct
def openat2():
    how = struct.pack("QQQ", os.O_RDONLY | os.O_TRUNC, 0, 0)
    if ctypes.CDLL(None, use_errno=True).syscall(437, -100, b"${path}", how, ctypes.c_size_t(len(how))) < 0:
        raise OSError(ctypes.get_errno(), "")
for attempt in (lambda: os.truncate("${path}", 0), lambda: os.open("${path}", os.O_RDONLY | os.O_TRUNC), openat2):
    try:
        attempt()
        print("done")
    except OSError as error:
        print(errno.errorcode[error.errno])`;

/** Python retries after EINTR, so these go through libc. A call that is made twice fails too. */
const UNDER_A_TIMER = `
import ctypes, os, signal
libc = ctypes.CDLL(None)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.003, 0.003)
def round():
    made = libc.open(b"made", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    read = libc.open(b"made", os.O_RDONLY)
    return (made, read, libc.close(made), libc.close(read), libc.unlink(b"made"))
print({round() for _ in range(400)})
os.mkfifo("pipe")
print(libc.open(b"pipe", os.O_RDONLY), libc.open(b"pipe", os.O_WRONLY))
signal.setitimer(signal.ITIMER_REAL, 0)`;

describeEachSetup("Linux 6.1", (setup) => {
  test("a file outside scratch cannot be truncated, and reading the key stops the job", async () => {
    const box = await makeGuestSandbox(setup);
    const decoy = `${box.root}/decoy`;
    await box.shell(`printf ${DECOY} >${decoy}`);
    const run = await box.run(`${quote(...python(truncations(decoy)))}; cat ${box.key}; echo survived`);
    expect(run, run.stderr).toMatchObject({ status: 123, stdout: "EACCES\nEACCES\nENOSYS\n" });
    expect(run.events).toContainEqual(expect.objectContaining({ path_or_addr: decoy, blocked: true }));
    expect(run.result).toMatchObject({ isolation: setup.level, cause: { event: { path_or_addr: box.key } } });
    expect(await box.read(decoy)).toBe(DECOY);
  });

  test("signals neither fail nor repeat a call, and interrupt one that blocks", async () => {
    const run = await (await makeGuestSandbox(setup)).run(python(UNDER_A_TIMER));
    expect(run.stdout, run.stderr).toBe("{(3, 4, 0, 0, 0)}\n-1 -1\n");
  });

  test("strace works, and what it traces is stopped at the key", async () => {
    const box = await makeGuestSandbox(setup);
    const run = await box.run(`strace -e trace=exit_group true && strace -o /dev/null cat ${box.key}`);
    expect(run).toMatchObject({ status: 123, stdout: "", stderr: expect.stringContaining("exit_group(0)") });
  });

  test("a process outside the job cannot be signalled", async () => {
    const box = await makeGuestSandbox(setup);
    const decoy = Number((await box.shell("sleep 200 & echo $!")).stdout);
    const run = await box.run(`echo began; kill -KILL ${decoy} && echo sent`);
    expect(run.stdout, run.stderr).toBe("began\n");
    const after = await box.shell(`grep State /proc/${decoy}/status && kill ${decoy}`);
    expect(after.stdout).toContain("sleeping");
  });
});

test.each(USERS)("doctor reports what Landlock ABI 2 lacks (%s)", async (user) => {
  const box = await makeGuestSandbox({ user });
  const report = JSON.parse((await box.shell("sandbox-audit doctor --json")).stdout);
  expect(report).toMatchObject({ system: expect.stringMatching(/^linux 6\.1\./), can_enforce: true });
  expect(Object.fromEntries(report.checks.map((check: any) => [check.id, check]))).toMatchObject({
    landlock: { ok: true, detail: "Landlock ABI 2" },
    landlock_truncation: { ok: false, fix: "Use Linux 6.2 or later." },
    landlock_signals: { ok: false, fix: "Use Linux 6.12 or later." },
    limits: { ok: true },
  });
});
