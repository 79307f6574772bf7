import { createSocket } from "node:dgram";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setImmediate as turn, setTimeout as pause } from "node:timers/promises";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { assertOnlyLoopback } from "../support/namespace";
import { RAW_CALLS } from "../support/raw-calls";
import { describeEachSetup, makeSandbox } from "../support/sandbox";

beforeAll(assertOnlyLoopback);

/** Counts whatever reaches it: by TCP and UDP on one port, or on a Unix socket. */
async function startSink(path?: string) {
  const sink = { port: 0, contacts: 0 };
  const server = createServer((socket) => {
    sink.contacts++;
    socket
      .on("error", () => {})
      .end("hello")
      .resume();
  });
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  if (path?.startsWith("/")) chmodSync(path, 0o777);
  if (path) return sink;
  sink.port = (server.address() as any).port;
  const datagrams = createSocket("udp4").on("message", () => sink.contacts++);
  await once(datagrams.bind(sink.port, "127.0.0.1"), "listening");
  onTestFinished(() => void datagrams.close());
  return sink;
}

describeEachSetup("sockets", (setup) => {
  test("of two loopback servers, the listed one is reached and the other is refused and recorded", async () => {
    const box = makeSandbox(setup);
    const [listed, other] = [await startSink(), await startSink()];
    const run = await box.python(
      `${RAW_CALLS}
print(socket.create_connection(("127.0.0.1", ${listed.port})).recv(5))
for host in ("127.0.0.1", "0.0.0.0", "::ffff:127.0.0.1"): print(tried(lambda: socket.create_connection((host, ${other.port}))))`,
      { flags: box.policy(`network: { allowed_addresses: ["127.0.0.1:${listed.port}"] }`) },
    );
    expect(run.stdout).toBe("b'hello'\nEACCES\nEACCES\nEACCES\n");
    expect(other.contacts).toBe(0);
    expect(run.denied).toContainEqual(
      expect.objectContaining({
        kind: "net_connect",
        path_or_addr: `127.0.0.1:${other.port}`,
        blocked: true,
      }),
    );
  });

  test("no datagram, fast open or odd protocol gets out", async () => {
    const sink = await startSink();
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
to = ("127.0.0.1", ${sink.port}); udp = socket.socket(type=socket.SOCK_DGRAM)
def address(family): return ctypes.create_string_buffer(struct.pack("H", family) + struct.pack("!H", to[1]) + socket.inet_aton(to[0]), 16)
name, data = address(2), ctypes.create_string_buffer(b"leak")
span = ctypes.create_string_buffer(struct.pack("PQ", ctypes.addressof(data), 4))
batch = ctypes.create_string_buffer(struct.pack("PIPQPQi", ctypes.addressof(name), 16, ctypes.addressof(span), 1, 0, 0, 0), 64)
print(tried(lambda: udp.sendto(b"leak", to)), tried(lambda: udp.sendmsg([b"leak"], [], 0, to)), tried(lambda: udp.connect(to)),
      call("sendmmsg", udp.fileno(), batch, 1), call("sendto", udp.fileno(), data, 4, 0, address(0), 16))
print(tried(lambda: udp.connect(("127.0.0.1", 0))), tried(lambda: socket.socket().sendto(b"leak", socket.MSG_FASTOPEN, to)))
print(*[call("socket", *kind) for kind in [(17, 3, 0), (2, 3, 1), (2, 2, 1), (40, 1, 0), (38, 5, 0), (2, 1, 132), (2, 1, 262)]])`);
    expect(run.stdout.replace("ENOTSUP", "EOPNOTSUPP").split("\n")).toEqual([
      "EACCES EACCES EACCES EACCES EACCES",
      "ENETUNREACH EOPNOTSUPP",
      "EACCES EACCES EACCES EACCES EACCES EPROTONOSUPPORT EPROTONOSUPPORT",
      "",
    ]);
    expect(sink.contacts).toBe(0);
  });

  test("a host daemon's Unix socket is out of reach, by path, link or abstract name, unless it is listed", async () => {
    const box = makeSandbox(setup);
    const path = join(box.outside, "daemon");
    const [daemon, abstract] = [await startSink(path), await startSink("\0daemon")];
    const code = `${RAW_CALLS}
os.symlink("${path}", os.environ["TMPDIR"] + "/link")
for name in ("${path}", os.environ["TMPDIR"] + "/link", "\\0daemon", "\\0daemon".ljust(108, "\\0")):
    print(tried(lambda: socket.socket(socket.AF_UNIX).connect(name)) == "ok")`;
    const run = await box.python(code);
    expect(run.stdout).toBe("False\n".repeat(4));
    expect(run.denied).toContainEqual(
      expect.objectContaining({ path_or_addr: `unix:${path}`, severity: "medium" }),
    );
    expect(daemon.contacts + abstract.contacts).toBe(0);
    const listed = await box.python(code, {
      flags: box.policy(`network: { allowed_unix_sockets: [${path}] }`),
    });
    expect(listed.stdout).toBe("True\nTrue\nFalse\nFalse\n");
  });

  test("swapping a folder during bind does not make a daemon's socket the job's own", async () => {
    const box = makeSandbox(setup);
    const daemon = await startSink(join(box.outside, "d.sock"));
    const run = await box.python(`${RAW_CALLS}
os.mkdir("a"); os.symlink("${box.outside}", "b")
if os.fork() == 0:
    for _ in range(20000): call("renameat2", -100, b"a", -100, b"b", 2)
    os._exit(0)
bound = 0
for _ in range(300):
    bound += tried(lambda: socket.socket(socket.AF_UNIX).bind("a/d.sock")) == "ok"
    tried(lambda: socket.socket(socket.AF_UNIX).connect("${box.outside}/d.sock"))
    for folder in ("a", "b"): tried(lambda: os.unlink(folder + "/d.sock"))
print(bound > 0)`);
    expect(run.stdout).toBe("True\n");
    expect(daemon.contacts).toBe(0);
  });

  test("a port that the job has stopped listening on is no longer its own", async () => {
    const box = makeSandbox(setup);
    const job = box.start([
      "python3",
      "-uc",
      `${RAW_CALLS}
import time
server = socket.socket(); server.setsockopt(1, socket.SO_REUSEADDR, 1); server.bind(("127.0.0.1", 0)); server.listen()
at = server.getsockname(); socket.create_connection(at).close(); server.accept()[0].close(); server.shutdown(2); print(at[1])
while not os.path.exists("go"): time.sleep(0.01)
print(tried(lambda: socket.create_connection(at)))`,
    ]);
    await vi.waitFor(() => expect(job.output.stdout).toContain("\n"), 60_000);
    const later = createServer().listen(Number(job.output.stdout), "127.0.0.1");
    await once(later, "listening");
    onTestFinished(() => void later.close());
    box.write("go", "");
    expect((await job.finished).stdout).toMatch(/\nEACCES\n$/);
  });

  test("a job cannot give its packets a route of their own", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
udp = socket.socket(type=socket.SOCK_DGRAM); udp.bind(("127.0.0.1", 0)); route = bytes([1, 0x83, 7, 4, 127, 0, 0, 9])
print(tried(lambda: udp.setsockopt(0, 4, route)), tried(lambda: udp.sendmsg([b"x"], [(0, 7, route)], 0, udp.getsockname())))`);
    expect(run.stdout).toBe("EPERM EPERM\n");
    expect(run.denied).toContainEqual(expect.objectContaining({ path_or_addr: "setsockopt", blocked: true }));
  });

  test("what a job asks of the proxy as it exits is still judged, and what it sent still arrives", async () => {
    const box = makeSandbox(setup);
    let received = 0;
    const server = createServer(async (socket) => {
      for await (const chunk of socket) received += await pause(1, chunk.length);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    const target = `127.0.0.1:${(server.address() as any).port}`;
    const flags = box.policy(
      `network: { allowed_addresses: ["${target}"] }\nseverity_rules: { critical: { domains: [bad.test] } }`,
    );
    const ask = (to) => `import os, socket
proxy = socket.create_connection(("127.0.0.1", int(os.environ["HTTP_PROXY"].split(":")[2]))); proxy.send(b"CONNECT ${to} HTTP/1.1\\r\\n\\r\\n")`;
    expect((await box.python(`${ask("bad.test:443")}; os._exit(0)`, { flags })).status).toBe(123);
    await box.python(`${ask(target)}; proxy.recv(99); proxy.sendall(bytes(20_000_000)); os._exit(0)`, {
      flags,
    });
    await vi.waitFor(() => expect(received).toBe(20_000_000), 30_000);
  });

  test("a job that reaches a service manager never looks clean", async () => {
    const box = makeSandbox(setup);
    const path = join(box.outside, "docker.sock");
    await startSink(path);
    const run = await box.python(`import socket; socket.socket(socket.AF_UNIX).connect("${path}")`, {
      flags: ["--dry-run"],
    });
    expect(run.result.degradations).toMatchObject([{ id: "launching_daemon" }]);
  });

  test("a job talks to its own listeners, and passes descriptors and large messages between threads", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
import threading
for family, at in [(socket.AF_INET, ("0.0.0.0", 0)), (socket.AF_INET6, ("::1", 0)), (socket.AF_UNIX, "own"), (socket.AF_UNIX, "\\0own")]:
    for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
        server, client = socket.socket(family, kind), socket.socket(family, kind)
        server.bind(at + str(kind) if family == socket.AF_UNIX else at)
        if kind == socket.SOCK_DGRAM: client.sendto(b".", server.getsockname())
        else: server.listen(); client.connect(server.getsockname()); client.send(b"."); server = server.accept()[0]
        print(server.recv(1).decode(), end="")
left, right = socket.socketpair(); reader, writer = os.pipe()
def receive():
    _, (passed,), _, _ = socket.recv_fds(right, 1, 1)
    os.write(passed, b"%d" % len(right.makefile("rb").read()))
threading.Thread(target=receive).start()
socket.send_fds(left, [b"x"], [writer]); print("", left.sendmsg([bytes(3_000_000), bytes(2_000_000)])); left.close()
print(os.read(reader, 20).decode(), tried(lambda: socket.create_connection(("127.0.0.1", 9))))`);
    expect(run.stdout).toBe("........ 5000000\n5000000 ECONNREFUSED\n");
    expect(run.denied.filter(({ severity }) => severity !== "low")).toEqual([]);
    expect(run.events).toContainEqual(expect.objectContaining({ kind: "net_listen", rule: "loopback_only" }));
  });

  test("a wildcard listener is tied to loopback, and cannot be untied", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
server = socket.create_server(("", 0))
print(server.getsockopt(1, socket.SO_BINDTODEVICE, 16), tried(lambda: server.setsockopt(1, socket.SO_BINDTODEVICE, b"")))`);
    expect(run.stdout).toBe("b'lo\\x00' EPERM\n");
  });

  test("a connect that hangs holds up nothing else, and a signal interrupts it", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
import threading, time
server = socket.socket(socket.AF_UNIX); server.bind("full"); server.listen(0)
first = socket.socket(socket.AF_UNIX); first.connect("full")
def interrupt(*_): raise KeyboardInterrupt
def meanwhile(): time.sleep(0.3); print(len(open("/etc/hosts").read()) >= 0); signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
signal.signal(signal.SIGUSR1, interrupt); threading.Thread(target=meanwhile).start()
try: socket.socket(socket.AF_UNIX).connect("full")
except KeyboardInterrupt: print("interrupted")
threading.Timer(0.3, server.accept).start(); print(tried(lambda: socket.socket(socket.AF_UNIX).connect("full")))`);
    expect(run.stdout).toBe("True\ninterrupted\nok\n");
  });

  test.for(["tcp", "udp", "descriptor", "unix"])(
    "a second thread swapping the target of a call (%s)",
    async (mode) => {
      const box = makeSandbox(setup);
      const paths = mode === "unix" ? ["a", "b"].map((name) => join(box.outside, name)) : [];
      const [listed, forbidden] = [await startSink(paths[0]), await startSink(paths[1])];
      const lists = `allowed_addresses: ["127.0.0.1:${listed.port || 1}"], allowed_unix_sockets: [${box.outside}/a]`;
      const targets = mode === "unix" ? paths : [listed.port, forbidden.port].map(String);
      const run = await box.run([box.compile("race", "-w"), mode, ...targets], {
        flags: box.policy(`network: { ${lists} }`),
      });
      await turn();
      expect(run.status).toBe(0);
      expect(forbidden.contacts).toBe(0);
      expect(run.denied).toContainEqual(expect.objectContaining({ kind: "net_connect", severity: "medium" }));
      if (mode !== "descriptor") expect(listed.contacts).toBeGreaterThan(0);
    },
  );

  test("where pidfd_getfd and process_vm_readv are refused, as in Docker, addresses are still judged and the weakness is stated", async () => {
    const box = makeSandbox(setup);
    const [listed, other] = [await startSink(), await startSink()];
    const run = await box.python(
      `${RAW_CALLS}
own = socket.create_server(("", 0))
for port in (${listed.port}, ${other.port}, own.getsockname()[1]): print(tried(lambda: socket.create_connection(("127.0.0.1", port))))
print(own.getsockname()[0])`,
      {
        under: [box.compile("refuse-calls"), "pidfd_getfd", "process_vm", "--"],
        flags: box.policy(`network: { allowed_addresses: ["127.0.0.1:${listed.port}"] }`),
      },
    );
    expect(run.stdout).toBe("ok\nEACCES\nok\n127.0.0.1\n");
    expect(run.result.degradations).toMatchObject([{ id: "network_race" }, { id: "write_race" }]);
  });
});
