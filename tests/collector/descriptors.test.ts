import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RAW_CALLS } from "../support/raw-calls";
import { attempts, describeEachSetup, makeSandbox } from "../support/sandbox";

const CHANGES = `${RAW_CALLS}
def change(fd):
    return [tried(each) for each in (lambda: os.fchmod(fd, 0o666), lambda: os.fchown(fd, os.getuid(), os.getgid()), lambda: os.utime(fd, (1, 1)))]`;

const stateOf = (path) => {
  const { mode, ctimeMs } = statSync(path);
  return { mode, ctimeMs };
};

describeEachSetup("changes through a descriptor", (setup) => {
  test("a file in scratch takes them", async () => {
    const box = makeSandbox(setup);
    const run = await box.python(
      `${CHANGES}\nfor name in "abc": print(*change(os.open(name, os.O_WRONLY | os.O_CREAT)))`,
    );
    expect(run).toMatchObject({ stdout: "ok ok ok\n".repeat(3), denied: [] });
    expect(statSync(join(box.scratch, "c"))).toMatchObject({ mode: 0o100666, mtimeMs: 1000 });
  });

  test.for(["os.O_RDONLY", "os.O_RDONLY | os.O_CREAT"])(
    "a readable file opened with %s stays as it is",
    async (flags) => {
      const box = makeSandbox(setup);
      const file = box.write(join(box.outside, "file"), "text");
      const before = stateOf(file);
      const run = await box.python(`${CHANGES}\nprint(*change(os.open("${file}", ${flags})))`, {
        flags: ["--read", file],
      });
      expect(run.stdout).toMatch(/^((EROFS|EACCES)\s){3}$/);
      expect(stateOf(file)).toEqual(before);
    },
  );

  test.for([
    ["a blocked pattern", 'fs_writes: { blocked_prefixes: ["./**/*.lock"] }'],
    ["a blocked path", "fs_writes: { blocked_prefixes: [./kept.lock] }"],
    ["a protected path of the policy's own", "fs_writes: { protected_paths: [kept.lock] }"],
  ])("a file in scratch under %s stays as it is", async ([, policy]) => {
    const box = makeSandbox(setup);
    const file = box.write("kept.lock", "text");
    const flags = box.policy(policy);
    const before = stateOf(file);
    const run = await box.python(`${CHANGES}\nprint(*change(os.open("kept.lock", os.O_RDONLY)))`, { flags });
    expect(run.stdout).not.toContain("ok");
    expect(stateOf(file)).toEqual(before);
  });

  test.for([
    ["<", 0],
    ["3>&1 >>", 1],
  ])("a standard stream that is a file keeps its mode (%s)", async ([redirection, stream]) => {
    const box = makeSandbox(setup);
    const file = box.write(join(box.outside, "file"), "text");
    const run = await box.python(`${CHANGES}\nprint(*change(os.dup(${stream})), file=sys.stderr)`, {
      under: ["sh", "-c", `"$@" ${redirection}${file}`, "sh"],
    });
    expect(run.stderr).toMatch(stream === 0 ? /^EACCES EACCES EACCES$/m : /^EACCES EACCES /m);
    expect(statSync(file).mode).toBe(0o100644);
  });

  // Each is given the mode that it has, so a guard that fails changes nothing.
  test("the host's devices and /proc are not the job's to change", async () => {
    const box = makeSandbox(setup);
    const run = await box.python(
      `${RAW_CALLS}
opened = [0, os.open("/dev/null", os.O_WRONLY), os.open("/dev/zero", os.O_RDONLY), os.open("/proc/meminfo", os.O_RDONLY)]
print(*[tried(lambda: os.fchmod(fd, os.fstat(fd).st_mode & 0o777)) for fd in opened])`,
      { under: ["sh", "-c", '"$@" </dev/null', "sh"] },
    );
    expect(run.stdout).toMatch(/^((EROFS|EACCES|EPERM)\s){4}$/);
  });

  test("a folder in the place of a file that the gate opens gives no way round the mounts", async () => {
    const box = makeSandbox(setup);
    const [file, settings] = [
      box.write(join(box.outside, "file"), ""),
      box.write(join(box.home, ".npmrc"), "fund=false\n"),
    ];
    const before = stateOf(file);
    const run = await box.python(
      `${CHANGES}
import time
def through(open_folder):
    try: change(os.open("../" * 20 + "${file}", os.O_RDONLY, dir_fd=open_folder()))
    except OSError: pass
own = os.path.expanduser("~/.npmrc"); os.unlink(own); os.mkdir(own)
through(lambda: os.open("${settings}", os.O_RDONLY))
signal.signal(signal.SIGIO, signal.SIG_IGN)
os.mkdir("folder"); leased = os.open("leased", os.O_RDONLY | os.O_CREAT); fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
if os.fork() == 0:
    through(lambda: os.open("leased", os.O_RDONLY | os.O_CREAT)); os._exit(0)
time.sleep(0.5); print(call("renameat2", -100, b"leased", -100, b"folder", 2)); os.wait()`,
      { flags: ["--read", file] },
    );
    expect(run.stdout, run.stderr).toBe("ok\n");
    expect(stateOf(file)).toEqual(before);
  });

  test("a hook cannot be made runnable", async () => {
    const box = makeSandbox(setup);
    await box.bare("git init -q");
    const hook = box.write(".git/hooks/pre-commit", "#!/bin/sh\n");
    const run = await box.python(`import os\nos.fchmod(os.open("${hook}", os.O_RDONLY), 0o755)`);
    expect(attempts(run.denied, hook)).toBe(1);
    expect(statSync(hook).mode).toBe(0o100644);
  });
});

describeEachSetup("what the gate remembers", (setup) => {
  test("a relative path follows the working folder, as it changes, moves and goes", async () => {
    const box = makeSandbox(setup);
    const run = await box.python(`${RAW_CALLS}
import threading
def make(name): return tried(lambda: open(name, "w").close())
os.makedirs("a/b"); os.chdir("a"); make("one")
other = threading.Thread(target=lambda: os.chdir("b")); other.start(); other.join(); make("two")
os.rename("${box.scratch}/a", "${box.scratch}/z"); make("three")
os.mkdir("gone"); os.chdir("gone"); make("four"); os.unlink("four"); os.rmdir("../gone"); os.mkdir("${box.scratch}/z/b/gone")
print(make("five"))`);
    expect(run.stdout, run.stderr).toBe("ENOENT\n");
    expect(await box.bare("find z -type f | sort")).toBe("z/b/three\nz/b/two\nz/one\n");
  });

  test("a thread that execs brings its own working folder", async () => {
    const box = makeSandbox(setup);
    const run = await box.python(`${RAW_CALLS}
import threading, time
def other():
    assert call("unshare", 0x200) == "ok"
    os.chdir("${box.home}"); open("/dev/null"); time.sleep(0.2); os.execv("/bin/cat", ["cat", ".ssh/id_ed25519"])
threading.Thread(target=other).start()
time.sleep(0.1); open("file", "w"); time.sleep(5)`);
    expect(run).toMatchObject({ status: 123, result: { cause: { event: { path_or_addr: box.key } } } });
  });

  test("a link in the place of a folder that was just used is followed", async () => {
    const box = makeSandbox(setup);
    const run = await box.run(
      `mkdir d; : >d/id_ed25519; cat d/id_ed25519; rm -r d; ln -s ${box.home}/.ssh d; cat d/id_ed25519`,
    );
    expect(run).toMatchObject({
      status: 123,
      stdout: "",
      result: { cause: { event: { path_or_addr: box.key } } },
    });
  });

  test("the job keeps its own choice of cores while files are handed to it", async () => {
    const run = await makeSandbox(setup).python(`import os
def cores():
    open("file", "w").close()
    return os.sched_getaffinity(0)
every = os.sched_getaffinity(0)
print(all(cores() == every for _ in range(200)), len(every))
os.sched_setaffinity(0, {max(every)})
print(all(cores() == {max(every)} for _ in range(200)))`);
    expect(run.stdout).toBe(`True ${availableParallelism()}\nTrue\n`);
  });
});
