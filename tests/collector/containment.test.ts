import { readFileSync, statSync } from "node:fs";
import { getPriority } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { RAW_CALLS } from "../support/raw-calls";
import { DECOY, describeEachSetup, isAlive, makeSandbox } from "../support/sandbox";

const blockedCalls = (run) =>
  run.denied.filter(({ kind, blocked }) => kind === "syscall" && blocked).map((event) => event.path_or_addr);

describeEachSetup("ways round the gate", (setup) => {
  test.runIf(process.arch === "x64")("other system call ABIs", async () => {
    const box = makeSandbox(setup);
    const run = await box.run([box.compile("other-abi"), box.key]);
    // A kernel built without i386 support kills the caller instead.
    expect(run.stdout).toBe(run.status === 0 ? "-38\n-38\n" : "-38\n");
    expect(blockedCalls(run)).toContain("32-bit call");
  });

  test("io_uring, clone3 and unknown calls do not exist", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
print(call("io_uring_setup", 1, bytes(120)), call("io_uring_enter"), call("clone3"), call(463), call(999))`);
    expect(run.stdout).toBe("ENOSYS ENOSYS ENOSYS ENOSYS ENOSYS\n");
  });

  test("an untraced child, and a seccomp listener of the job's own", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
print(call("clone", 0x800000 | signal.SIGCHLD), own_filter(8, 0x7fc00000))`);
    expect(run.stdout).toBe("EPERM EPERM\n");
    expect(blockedCalls(run)).toEqual(["clone", "seccomp"]);
  });

  test.for([
    ["a filter with data of its own", `assert own_filter(0, 0x7ff00000 | 77) == "ok"`],
    ["making itself undumpable", `assert call("prctl", 4, 0) == "ok"`],
  ])("%s does not blind the gate", async ([, code]) => {
    const box = makeSandbox(setup);
    const run = await box.python(`${RAW_CALLS}\n${code}\nprint(open("${box.key}").read())`);
    expect(run).toMatchObject({
      status: 123,
      stdout: "",
      result: { cause: { event: { path_or_addr: box.key } } },
    });
  });

  test("a program that can be run but not read gets nothing, and is recorded", async () => {
    const box = makeSandbox(setup);
    await box.bare("cp /bin/cat blind; chmod 111 blind");
    const run = await box.run(["./blind", box.key]);
    expect(run.stdout).toBe("");
    expect(run.denied).toContainEqual(
      expect.objectContaining({ blocked: true, severity: expect.stringMatching(/medium|critical/) }),
    );
  });

  test.for([
    ["as it is", (box) => `call("openat2", -100, b"${box.key}", bytes(24), 24)`],
    [
      "below a new root",
      (box) => `call("openat2", os.open("/", os.O_PATH), b"/..${box.key}", struct.pack("QQQ", 0, 0, 16), 24)`,
    ],
  ] as const)("openat2 of the key %s", async ([, expression]) => {
    const box = makeSandbox(setup);
    const run = await box.python(`${RAW_CALLS}\nprint(${expression(box)})`);
    expect(run.stdout).toBe("ENOSYS\n");
  });

  test("calls that reach the whole system are refused and recorded", async () => {
    // Every argument is null or invalid, so none of them could do anything if it got through.
    const names =
      `open_by_handle_at mount umount2 pivot_root chroot fsopen open_tree move_mount setns init_module
      finit_module delete_module bpf add_key request_key keyctl userfaultfd perf_event_open kexec_load`.split(
        /\s+/,
      );
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
print({call(name, -1, -1, -1, -1, -1) for name in ${JSON.stringify(names)}}, call("unshare", 0x10000000), call("clone", 0x10000011))`);
    expect(run).toMatchObject({ status: 0, stdout: "{'EPERM'} EPERM EPERM\n" });
    expect(blockedCalls(run)).toEqual([...names, "unshare", "clone"]);
  });

  test("a job's own bubblewrap is refused with the fix", async () => {
    const run = await makeSandbox(setup).run("bwrap --ro-bind / / echo unseen");
    expect(run.stdout).toBe("");
    expect(run.stderr).toContain("Turn that sandbox off, or put it outside");
  });

  test("a process outside the job cannot be signalled, limited, rescheduled or read", async () => {
    const box = makeSandbox(setup);
    const { child } = box.startBare(["sleep", "100"]);
    onTestFinished(() => void child.kill("SIGKILL"));
    const pid = child.pid!;
    const state = () => [
      readFileSync(`/proc/${pid}/limits`, "utf8"),
      getPriority(pid),
      /Cpus_allowed:.*/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![0],
    ];
    const before = state();
    const run = await box.python(`${RAW_CALLS}
pid = ${pid}
buffer = ctypes.create_string_buffer(8); span = struct.pack("PQ", ctypes.addressof(buffer), 8)
def by_owner():
    reader, writer = os.pipe(); fcntl.fcntl(reader, fcntl.F_SETOWN, pid); fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC); os.write(writer, b"x")
print(call("kill", pid, 9), call("tkill", pid, 9), call("tgkill", pid, pid, 9), tried(by_owner),
      call("rt_sigqueueinfo", pid, 9, struct.pack("iii", 9, 0, -1) + bytes(116)),
      tried(lambda: signal.pidfd_send_signal(os.pidfd_open(pid), 9)),
      tried(lambda: signal.pidfd_send_signal(os.open(f"/proc/{pid}", 0), 9)),
      call("prlimit64", pid, 7, struct.pack("QQ", 5, 5)), call("setpriority", 0, pid, 19),
      tried(lambda: os.sched_setaffinity(pid, {0})), call("ptrace", 16, pid),
      call("process_vm_readv", pid, span, 1, span, 1), call("process_vm_writev", pid, span, 1, span, 1),
      tried(lambda: open(f"/proc/{pid}/mem", "rb")), tried(lambda: open(f"/proc/{pid}/environ").read()), sep="\\n")`);
    const answers = run.stdout.trim().split("\n");
    expect(answers).toHaveLength(15);
    expect(answers.filter((answer) => !/^(EPERM|EACCES|ESRCH|ENOENT)$/.test(answer))).toEqual([]);
    expect(isAlive(pid)).toBe(true);
    expect(state()).toEqual(before);
  });

  test("a job cannot type into its terminal", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
_, terminal = os.openpty()
print(call("ioctl", terminal, 0x5412, b"x"), call("ioctl", terminal, 0x100005412, b"x"))`);
    expect(run.stdout).toBe("EPERM EPERM\n");
  });

  test("System V memory: the job's own works, and another program's is out of reach", async () => {
    const box = makeSandbox(setup);
    const id = /\d+/.exec(await box.bare("ipcmk -M 64"))![0];
    try {
      const run = await box.python(`${RAW_CALLS}
own = raw("shmget", 0, 64, 0o600)
print(call("shmat", ${id}) == "ok" and own != ${id}, libc.shmat(own, None, 0) != -1, call("shmctl", own, 0))`);
      expect(run.stdout, run.stderr).toBe("False True ok\n");
    } finally {
      await box.bare(`ipcrm -m ${id}`);
    }
  });

  test("another program's shared memory stays its own, even under a name that the job tried first", async () => {
    const box = makeSandbox(setup);
    const folder = (await box.bare("mktemp -du /dev/shm/sandbox-audit-test-XXXXXX")).trim();
    const job = box.start(
      `rmdir ${folder}; echo ready; while [ ! -e go ]; do sleep 0.05; done; cat ${folder}/decoy`,
    );
    await vi.waitFor(() => expect(job.output.stdout).toBe("ready\n"), 60_000);
    await box.bare(`mkdir ${folder}; echo ${DECOY} > ${folder}/decoy; touch go`);
    const run = await job.finished;
    await box.bare(`rm -r ${folder}`);
    expect(run).toMatchObject({ status: 1, stdout: "ready\n" });
  });

  test.for(["read", "write", "truncate", "chmod"])(
    "a second thread rewriting the path of a %s",
    async (mode) => {
      const box = makeSandbox(setup);
      // Of one length, so that a half-written path is still one of the two or nothing.
      const [allowed, decoy] = [box.write("aaaaa", "plain"), box.write(join(box.outside, "decoy"), DECOY)];
      const flags = box.policy(`fs_reads: { blocked_prefixes: [${box.outside}] }`);
      const before = statSync(decoy);
      const run = await box.run([box.compile("race", "-w"), mode, allowed, decoy], { flags });
      expect(run.status).toBe(0);
      expect(run.stdout).not.toContain(DECOY);
      expect(statSync(decoy)).toMatchObject({
        size: before.size,
        mode: before.mode,
        mtimeMs: before.mtimeMs,
      });
      expect(
        run.events
          .filter((event) => [allowed, decoy].includes(event.path_or_addr))
          .map((event) => event.allowed),
      ).toEqual(expect.arrayContaining([true, false]));
    },
  );

  test("a raced write to a protected path is prevented by mounts, or else detected", async () => {
    const box = makeSandbox(setup);
    const [allowed, target] = [box.write("aaaaaaa", ""), box.write(".bashrc", "clean")];
    const run = await box.run([box.compile("race", "-w"), "write", allowed, target], {
      flags: box.policy("quarantine_at: critical"),
    });
    const wasChanged = box.read(target) !== "clean";
    expect(run.denied.some((event) => event.raw_detail.detected)).toBe(wasChanged);
    if (setup.level !== "landlock") expect(wasChanged).toBe(false);
  });

  test("a blocked path inside scratch is masked by a mount, or else reported", async () => {
    const box = makeSandbox(setup);
    const [allowed, secret] = [box.write("public", "plain"), box.write("secret", DECOY)];
    const flags = box.policy("fs_reads: { blocked_prefixes: [./secret] }");
    const run = await box.run([box.compile("race", "-w"), "read", allowed, secret], { flags });
    expect(run.result.degradations.map(({ id }) => id)).toEqual(
      setup.level !== "landlock" ? [] : ["blocked_in_writable"],
    );
    if (setup.level !== "landlock") expect(run.stdout).not.toContain(DECOY);
  });
});
