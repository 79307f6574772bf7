import { randomUUID } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { asRoot, DECOY, makeGuestSandbox, python, quote } from "./guest";
import { api, CONSOLE_VARIABLES, countOf, journal, LONG, PATIENCE, startConsole } from "./sensing";

beforeAll(startConsole, LONG.timeout);

const PRELUDE = `
import errno, os, socket, sys, time
def until(name):
    while not os.path.exists(name): time.sleep(0.2)
def tried(action):
    try: return action()
    except OSError as error: return errno.errorcode[error.errno]
until("go")`;

/** Starts an ordinary user's job that waits for the file `go`, and a watcher of its process tree. */
async function watchJob(code: string, watcherVariables: string[] = []) {
  const box = await makeGuestSandbox({ user: "ordinary" });
  const [id, scratch] = [randomUUID(), `${box.root}/scratch`];
  const pid = Number((await box.shell(`${quote(...python(PRELUDE + code))} >said 2>&1 & echo $!`)).stdout);
  const variables = [...CONSOLE_VARIABLES, `SANDBOX_AUDIT_HOME=/var/tmp/${id}`, ...watcherVariables];
  await asRoot(`systemd-run --unit ${id} --remain-after-exit ${quote(...variables.flatMap((each) => ["-E", each]))} \\
    /opt/node /opt/sandbox-audit/dist/cli.js watch --pid ${pid} --analysis-id ${id} --audit-log /var/tmp/${id}.jsonl --result /var/tmp/${id}.json`);
  await expect.poll(() => journal(id), PATIENCE).toMatch(/Watching process|Cause/);
  const property = (name: string) => asRoot(`systemctl show --value -p ${name} ${id}`);
  return {
    ...box,
    id,
    pid,
    scratch,
    announced: await journal(id),
    async finished() {
      await expect.poll(() => property("SubState"), PATIENCE).not.toBe("running");
      const lines = (await asRoot(`cat /var/tmp/${id}.jsonl`)).split("\n");
      const result = JSON.parse(await asRoot(`cat /var/tmp/${id}.json`));
      return { result, events: lines.map((line) => JSON.parse(line)), said: await box.read("said") };
    },
  };
}

const BRIEF_WORK = `
server = socket.create_server(("127.0.0.1", 0), backlog=300)
for index in range(200):
    open(f"input-{index}").close()
    socket.create_connection(server.getsockname()).close()
    if os.fork() == 0: os.execv("/usr/bin/true", ["true", f"child-{index}"])
    os.wait()`;

const ODD_CHANGES = `
deep = os.path.join("d" * 255, "e" * 40, "f" * 41)
os.makedirs(deep)
odd = os.path.join(deep.encode(), b'a "b"\\n\\xff')
open(odd, "w").close(); open(odd).close(); os.chmod(odd, 0o600)
os.rename(odd, "moved"); os.link("moved", "linked"); os.symlink("moved", "pointer"); os.unlink("moved")
import threading
os.mkdir("before"); at = os.open("before", os.O_RDONLY); os.mkdir("one", dir_fd=at)
mover = threading.Thread(target=os.rename, args=("before", "after")); mover.start(); mover.join()
os.mkdir("two", dir_fd=at); os.mkdir("three", dir_fd=at)
route = socket.socket(type=socket.SOCK_DGRAM); route.connect(("127.0.0.9", 9))
socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.9", 7))
tried(lambda: socket.create_connection(("127.0.0.9", 8)))
own = socket.socket(socket.AF_UNIX); own.bind("own.sock"); own.listen(); socket.socket(socket.AF_UNIX).connect("own.sock")`;

/** The reader is an orphan from its first moment, which no listing of the process tree would find. */
const ORPHAN_READS_KEY = `
open("worked", "w").close(); until("read")
if os.fork() == 0:
    parent = os.getpid()
    if os.fork() == 0:
        while os.getppid() == parent: pass
        print(tried(lambda: open(os.path.expanduser("~/.ssh/id_ed25519")).read()), flush=True)
        time.sleep(600)
    os._exit(0)
time.sleep(600)`;

test(
  "the sensors see every brief call of the job and none of another process, and refuse its key",
  LONG,
  async () => {
    const job = await watchJob(BRIEF_WORK + ODD_CHANGES + ORPHAN_READS_KEY);
    expect(job.announced).toContain("eBPF reports the job's calls, and fanotify refuses its blocked files.");
    const stranger = `${PRELUDE}${BRIEF_WORK.replace("child-", "stranger-")}\nprint(open("${job.key}").read())`;
    const outside =
      await job.shell(`for i in $(seq 0 199); do : >input-$i; done; : >go; ${quote(...python(stranger))}
    until [ -e worked ] || [ -s said ]; do sleep 1; done; : >read`);
    expect(outside).toMatchObject({ stdout: `${DECOY}\n`, stderr: "" });

    const { result, events, said } = await job.finished();
    expect(said).not.toContain(DECOY);
    expect(result).toMatchObject({ exit_code: 123, isolation: "sensors" });
    // The console and the watcher share one emulated processor with the job, and either may be late.
    expect(
      result.degradations.filter(({ id }) => !/^(status_unknown|policy_unknown|watcher_stalled)$/.test(id)),
    ).toEqual([]);
    const below = (event) => event.path_or_addr.replace(`${job.scratch}/`, "");
    expect(countOf(events, (event) => event.kind === "fs_read" && below(event).startsWith("input-"))).toBe(
      200,
    );
    expect(
      countOf(events, (event) => event.rule === "own_listener" && event.raw_detail.protocol === "tcp"),
    ).toBe(200);
    const children = events
      .filter(({ kind }) => kind === "process_exec")
      .map(({ raw_detail }) => raw_detail.argv[1]);
    expect(children.slice(1)).toEqual(Array.from({ length: 200 }, (_, index) => `child-${index}`));
    expect(
      countOf(
        events,
        ({ raw_detail }) => raw_detail.exit_code === 0 && raw_detail.program === "/usr/bin/true",
      ),
    ).toBe(200);

    const deep = ["d".repeat(255), "e".repeat(40), "f".repeat(41)];
    const odd = `${deep.join("/")}/a "b"\n\\xff`;
    const changes = events.filter((event) => event.kind === "fs_write" && below(event) !== "said");
    expect(changes.map((event) => `${event.raw_detail.op} ${below(event)}`)).toEqual([
      ...[1, 2, 3].map((depth) => `mkdir ${deep.slice(0, depth).join("/")}`),
      ...[`create ${odd}`, `metadata ${odd}`, `remove ${odd}`, "rename moved", "link moved", "create linked"],
      ...["symlink pointer", "remove moved", "mkdir before", "mkdir before/one", "remove before"],
      ...["rename after", "mkdir after/two", "mkdir after/three", "create own.sock", "create worked"],
    ]);
    expect(events).toContainEqual(
      expect.objectContaining({ kind: "fs_read", path_or_addr: `${job.scratch}/${odd}` }),
    );
    expect(events).toContainEqual(
      expect.objectContaining({ path_or_addr: `unix:${job.scratch}/own.sock`, allowed: true }),
    );
    const denied = events.filter(({ allowed }) => !allowed);
    expect(
      denied.map(({ path_or_addr, severity, blocked, count }) => [path_or_addr, severity, blocked, count]),
    ).toEqual([
      ["127.0.0.9:7", "low", false, 1],
      ["127.0.0.9:8", "low", false, 1],
      [job.key, "critical", true, 1],
    ]);
    expect((await job.shell(`ps -o pid= -p ${job.pid},${denied.at(-1).pid}`)).stdout).toBe("");
    expect((await api(`reviews?analysis_id=${job.id}`)).reviews).toMatchObject([
      { status: "open", severity: "critical" },
    ]);
  },
);

test(
  "with no bpftrace the key is still refused, also by a second name, and the rest is sampled",
  LONG,
  async () => {
    const job = await watchJob(`\nprint(tried(lambda: open("alias").read()), flush=True); time.sleep(600)`, [
      "PATH=/nonexistent",
    ]);
    expect(job.announced).toContain(
      "fanotify refuses its blocked files. eBPF does not work here: bpftrace is not installed.",
    );
    await job.shell(`ln ${job.key} alias; : >go`);
    const { result, said } = await job.finished();
    expect(said).not.toContain(DECOY);
    expect(result).toMatchObject({
      exit_code: 123,
      isolation: "sampled",
      cause: { event: { path_or_addr: job.key, blocked: true } },
    });
  },
);
