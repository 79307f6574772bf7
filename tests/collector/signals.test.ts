import { expect, test } from "vitest";
import { describeEachSetup, makeSandbox, slowTest } from "../support/sandbox";

const ALARM = `
import ctypes, errno, os, signal, threading, time
libc = ctypes.CDLL(None, use_errno=True)
os.mkfifo("pipe")
signal.signal(signal.SIGALRM, lambda *_: None)
def attempt(flags):
    return "opened" if libc.open(b"pipe", flags) >= 0 else errno.errorcode[ctypes.get_errno()]`;

describeEachSetup("signals and the gate", (setup) => {
  for (const [verb, path] of [
    ["read", "/etc/hosts"],
    ["read", "/dev/null"],
    ["make", "made"],
  ]) {
    slowTest(setup, `50,000 times to ${verb} ${path} under a 1 kHz timer see no EINTR`, async () => {
      const box = makeSandbox(setup);
      expect((await box.run([box.compile("opens-under-timer"), verb, path])).stdout).toBe(
        "failed 0, ticked\n",
      );
    });
  }

  test.for(["O_RDONLY", "O_WRONLY"])("a signal interrupts a blocked open of a FIFO with %s", async (flag) => {
    const run = await makeSandbox(setup).python(`${ALARM}
signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
print(attempt(os.${flag}))`);
    expect(run.stdout).toBe("EINTR\n");
  });

  test("a held call outlasts signals that restart it, while the job's other threads go on", async () => {
    const run = await makeSandbox(setup).python(`${ALARM}
def work():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    for index in range(50): open(f"file-{index}", "w").close(); time.sleep(0.01)
    print("worked", flush=True)
    os.open("pipe", os.O_RDONLY)
signal.siginterrupt(signal.SIGALRM, False)
signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
threading.Thread(target=work).start()
print(attempt(os.O_WRONLY))
signal.setitimer(signal.ITIMER_REAL, 0)`);
    expect(run.stdout).toBe("worked\nopened\n");
  });

  test("a shell forks while its other children exit", async () => {
    const run = await makeSandbox(setup).run("for i in $(seq 300); do true & done; wait; echo done");
    expect(run).toMatchObject({ status: 0, stdout: "done\n" });
  });

  test("a failed exec is recorded, and a file is made with the umask of the moment", async () => {
    const box = makeSandbox(setup);
    box.write("script", "#!/nonexistent\n", 0o755);
    const run = await box.run(
      "./script; umask 077; : >a; umask 002; : >b; (umask 027; : >c); : >d; stat -c %a a b c d",
    );
    expect(run.stdout).toBe("600\n664\n640\n664\n");
    expect(run.events.filter(({ raw_detail }) => raw_detail.error)).toMatchObject([
      { kind: "process_exec", path_or_addr: `${box.scratch}/script`, raw_detail: { error: "ENOENT" } },
    ]);
  });
});
