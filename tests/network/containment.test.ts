import { createSocket } from "node:dgram";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import { beforeAll, expect, onTestFinished, test } from "vitest";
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

  test("where pidfd_getfd is refused, addresses are still judged and the weakness is stated", async () => {
    const box = makeSandbox(setup);
    const [listed, other] = [await startSink(), await startSink()];
    const run = await box.python(
      `${RAW_CALLS}
own = socket.create_server(("", 0))
for port in (${listed.port}, ${other.port}, own.getsockname()[1]): print(tried(lambda: socket.create_connection(("127.0.0.1", port))))
print(own.getsockname()[0])`,
      {
        under: [box.compile("refuse-calls"), "pidfd_getfd", "--"],
        flags: box.policy(`network: { allowed_addresses: ["127.0.0.1:${listed.port}"] }`),
      },
    );
    expect(run.stdout).toBe("ok\nEACCES\nok\n127.0.0.1\n");
    expect(run.result.degradations).toMatchObject([{ id: "network_race" }]);
  });
});
