import { createSocket } from "node:dgram";
import { once } from "node:events";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decode, encode, streamDecode, streamEncode } from "dns-packet";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { isStandIn } from "@/lib/policy/addresses";
import { JOB, startService } from "../support/network-service";
import { describeEachSetup, makeSandbox } from "../support/sandbox";
import {
  nameServer,
  OTHER_SERVER,
  SEARCH_SUFFIX,
  SERVER,
  tcpServer,
  upstreamProxy,
  useTestNames,
  webServer,
} from "../support/servers";

beforeAll(useTestNames);

const ALLOWED = { allowed_domains: ["good.test", "both.test", "*.zone.test"] };
const question = (name: string, type: any = "A") => ({
  type: "query" as const,
  id: 7,
  questions: [{ name, type }],
});

async function startResolver(network: object = ALLOWED, settings = {}) {
  const started = await startService(network, settings);
  const socket = createSocket("udp4");
  await once(socket.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => void socket.close());
  const send = (bytes: Buffer) => socket.send(bytes, started.service.ports.resolverUdp, "127.0.0.1");
  async function ask(name: string, type?: string, more = {}): Promise<any> {
    send(encode({ ...question(name, type), ...more }));
    started.service.claim({
      protocol: "udp",
      service: "resolver",
      sourcePort: socket.address().port,
      ...JOB,
    });
    const reply: any = decode((await once(socket, "message"))[0]);
    return { ...reply, data: reply.answers.map(({ data }) => data) };
  }
  return { ...started, socket, send, ask };
}

describe("the resolver", () => {
  test("answers an allowed name with its addresses, having reported them", async () => {
    const { ask, names, finish } = await startResolver();
    expect(await ask("Both.TEST")).toMatchObject({
      id: 7,
      data: [SERVER],
      questions: [{ name: "Both.TEST" }],
    });
    expect(names.map(([host, addresses]) => [host, addresses.toSorted()])).toEqual([
      ["both.test", [SERVER, "::1"]],
    ]);
    expect(await ask("both.test", "AAAA")).toMatchObject({ data: ["::1"] });
    expect(await ask("good.test", "AAAA")).toMatchObject({ rcode: "NOERROR", data: [] });
    expect(finish()[0]).toMatchObject({
      kind: "dns_query",
      path_or_addr: "both.test",
      allowed: true,
      pid: JOB.pid,
      raw_detail: { program: JOB.program },
    });
  });

  test("keeps a name that is not allowed to itself, also when the proxy is asked for it", async () => {
    const seen = await nameServer([{ name: "a.zone.test", type: "A", data: SERVER }]);
    const { ask, exchange, names, finish } = await startResolver();
    for (const type of ["A", "TXT"])
      expect(await ask("data.evil.test", type)).toMatchObject({ rcode: "NXDOMAIN" });
    expect(await exchange("CONNECT data.evil.test:443 HTTP/1.1\r\n\r\n")).toMatch(/^HTTP\/1.1 403/);
    expect(names).toEqual([]);
    expect(await ask("a.zone.test")).toMatchObject({ data: [SERVER] });
    expect(await ask("missing.zone.test")).toMatchObject({ rcode: "NXDOMAIN" });
    expect(seen.names).toContain("a.zone.test");
    expect(seen.names.join()).not.toContain("evil");
    expect(finish()[0]).toMatchObject({ path_or_addr: "data.evil.test", severity: "medium", blocked: true });
  });

  test("forwards other types by name and type alone", async () => {
    const service = { port: 27017, priority: 0, weight: 0, target: "db.zone.test" };
    const seen = await nameServer([{ name: "_db._tcp.zone.test", type: "SRV", data: service }]);
    const { ask } = await startResolver();
    const additionals = [{ name: "smuggled.test", type: "TXT", data: "smuggled" }];
    expect(await ask("_DB._tcp.zone.test", "SRV", { additionals })).toMatchObject({ data: [service] });
    expect(Buffer.concat(seen.bytes).toString("latin1")).not.toMatch(/smuggled|_DB/);
  });

  test("sends a long answer over TCP", async () => {
    await nameServer([{ name: "a.zone.test", type: "TXT", data: Array(4).fill("x".repeat(200)) }]);
    const { ask, exchange } = await startResolver();
    expect(await ask("a.zone.test", "TXT")).toMatchObject({ flag_tc: true, data: [] });
    const reply = await exchange(streamEncode(question("a.zone.test", "TXT")), { service: "resolver" });
    expect(streamDecode(Buffer.from(reply, "latin1"))!.answers).toMatchObject([{ data: { length: 4 } }]);
  });

  test.for([ALLOWED, { mode: "blocklist", blocked_domains: ["bad.test"] }])(
    "answers libc's own lookups by itself under %j",
    async (network) => {
      const seen = await nameServer();
      const { ask, finish } = await startResolver(network);
      expect(await ask("9.0.0.127.in-addr.arpa", "PTR")).toMatchObject({ rcode: "NXDOMAIN" });
      expect(await ask(`bad.test.${SEARCH_SUFFIX}`)).toMatchObject({ rcode: "NXDOMAIN" });
      expect(await ask(hostname())).toMatchObject({ data: ["127.0.0.1"] });
      expect(finish().map(({ severity }) => severity)).toEqual(["low", "low", "info"]);
      expect(seen.names.filter((name) => /arpa|bad/.test(name))).toEqual([]);
    },
  );

  test("gives a stand-in for a name that only an upstream proxy can resolve", async () => {
    await nameServer();
    const { ask, names } = await startResolver(ALLOWED, { env: { HTTPS_PROXY: `${OTHER_SERVER}:9` } });
    const answers: string[] = [];
    for (const label of ["a", "b", "a"]) answers.push(...(await ask(`${label}.zone.test`)).data);
    expect(answers).toEqual(["127.199.0.1", "127.199.0.2", "127.199.0.1"]);
    expect(answers.every(isStandIn)).toBe(true);
    expect(names[0]).toEqual(["a.zone.test", ["127.199.0.1"]]);
    expect(await ask("good.test")).toMatchObject({ data: [SERVER] });
  });

  test("ignores a sender that nobody claims, and rubbish", async () => {
    const { send, ask, events } = await startResolver();
    send(encode(question("bad.test")));
    await sleep(3000);
    for (const rubbish of [Buffer.of(1), Buffer.alloc(40, 0xc0)]) send(rubbish);
    expect(await ask("good.test")).toMatchObject({ data: [SERVER] });
    expect(events).toMatchObject([{ path_or_addr: "good.test" }]);
  });
});

describeEachSetup("a job that ignores the proxy variables", (setup) => {
  const allowing = (port: number) =>
    `network: { allowed_domains: [good.test, "*.zone.test"], allowed_ports: [${port}], allowed_addresses: [${SERVER}, "::1"] }`;
  const connections = (events: any[]) =>
    events.filter(
      ({ kind, allowed, raw_detail }) => kind === "net_connect" && allowed && raw_detail.protocol === "tcp",
    );

  test("Node's fetch reaches an allowed name, and a denied one never leaves the collector", async () => {
    const seen = await nameServer([{ name: "web.zone.test", type: "A", data: SERVER }]);
    const box = makeSandbox(setup);
    const web = await webServer();
    const code = `for (const host of ["web.zone.test", "data.evil.test"]) {
      console.log(await fetch("http://" + host + ":${web.port}/").then((r) => r.text(), (e) => e.cause.code));
    }`;
    const { stdout, events, denied } = await box.run(["node", box.write("fetch.mjs", code)], {
      flags: box.policy(allowing(web.port)),
    });
    expect(stdout).toBe("hello\nENOTFOUND\n");
    expect(connections(events)).toMatchObject([{ path_or_addr: `web.zone.test:${web.port}`, allowed: true }]);
    const serious = denied.filter(({ severity }) => severity !== "low");
    expect(new Set(serious.map((event) => `${event.kind} ${event.path_or_addr}`))).toEqual(
      new Set(["dns_query data.evil.test"]),
    );
    expect(seen.names.join()).not.toContain("evil");
  });

  test.for([
    ["db.zone.test", SERVER],
    ["six.zone.test", "::1"],
  ])("a raw socket to %s hears a server that speaks first", async ([host, address]) => {
    await nameServer([
      { name: "db.zone.test", type: "A", data: SERVER },
      { name: "six.zone.test", type: "AAAA", data: "::1" },
    ]);
    const box = makeSandbox(setup);
    const server = await tcpServer((socket) => socket.end("banner"), address);
    const { stdout, events } = await box.python(
      `import socket; print(socket.create_connection(("${host}", ${server.port}), 30).recv(9).decode())`,
      { flags: box.policy(allowing(server.port)) },
    );
    expect(stdout).toBe("banner\n");
    expect(connections(events)).toMatchObject([{ path_or_addr: `${host}:${server.port}` }]);
  });

  test("a reply seems to come from the server that was asked, as musl and c-ares require", async () => {
    await nameServer([{ name: "web.zone.test", type: "A", data: SERVER }]);
    const box = makeSandbox(setup);
    const flags = box.policy(allowing(80));
    const unconnected = `import socket
udp = socket.socket(type=socket.SOCK_DGRAM); udp.settimeout(30)
udp.sendto(bytes([0, 1, 1, 0, 0, 1]) + bytes(6) + b"\\3web\\4zone\\4test\\0\\0\\1\\0\\1", ("127.0.0.9", 53))
reply, source = udp.recvfrom(512); print(socket.inet_ntoa(reply[-4:]), source)`;
    expect((await box.python(unconnected, { flags })).stdout).toBe(`${SERVER} ('127.0.0.9', 53)\n`);
    const cares =
      'require("dns").resolve4("web.zone.test", (error, found) => console.log(error?.code ?? found[0]))';
    expect((await box.run(["node", "-e", cares], { flags })).stdout).toBe(`${SERVER}\n`);
  });

  test("a dry run leaves lookups alone, and still judges connections by name", async () => {
    const records = ["web.zone.test", "evil.test"].map((name, index) => ({
      name,
      type: "A",
      data: `127.0.0.${index + 7}`,
    }));
    await nameServer(records);
    const box = makeSandbox(setup);
    const { port } = await tcpServer((socket) => socket.end("hi"), "0.0.0.0");
    const { stdout, events } = await box.python(
      `import socket
for host in ("web.zone.test", "evil.test"): print(socket.create_connection((host, ${port})).recv(2).decode())`,
      { flags: ["--dry-run", ...box.policy(allowing(port).replace(SERVER, "127.0.0.7"))] },
    );
    expect(stdout).toBe("hi\nhi\n");
    const verdicts = events
      .filter((event) => /\.test/.test(event.path_or_addr))
      .map((event) => `${event.kind} ${event.path_or_addr} ${event.allowed}`);
    expect(new Set(verdicts)).toEqual(
      new Set([
        "dns_query web.zone.test true",
        "dns_query evil.test false",
        `net_connect web.zone.test:${port} true`,
        `net_connect evil.test:${port} false`,
      ]),
    );
  });

  test("a name that only the upstream proxy knows is redirected to it, and held to that name", async () => {
    await nameServer();
    const box = makeSandbox(setup);
    const upstream = await upstreamProxy();
    const server = await tcpServer((socket) => socket.resume().write("banner"));
    const code = `import socket, ssl
connection = socket.create_connection(("far.zone.test", ${server.port}), 30)
print(connection.recv(9).decode())
try: ssl.create_default_context().wrap_socket(connection, server_hostname="bad.test")
except ssl.SSLError as error: print(error.reason)`;
    const { stdout, denied } = await box.python(code, {
      flags: box.policy(allowing(server.port)),
      env: { HTTPS_PROXY: upstream.url },
    });
    expect(stdout).toBe("banner\nTLSV1_ALERT_ACCESS_DENIED\n");
    expect([upstream.asked, server.bytesRead()]).toEqual([[`CONNECT far.zone.test:${server.port}`], 0]);
    expect(denied.filter(({ severity }) => severity !== "low")).toMatchObject([
      {
        path_or_addr: `bad.test:${server.port}`,
        rule: "network.tls_server_name",
        raw_detail: { via: "redirect" },
      },
    ]);
  });
});

// Here, because only this file may start the name server.
const FETCHING_JOBS = {
  Python: (url: string, data: string) => [
    "python3",
    "-c",
    `import multiprocessing, tempfile, urllib.request
with multiprocessing.Pool(2) as pool, tempfile.TemporaryFile() as draft:
    draft.write(urllib.request.urlopen("${url}").read()); draft.seek(0)
    open("${data}/out/page", "wb").write(draft.read())
print(open("${data}/out/page").read())`,
  ],
  "curl and git": (url: string, data: string) =>
    `set -e; cd "$(mktemp -d -p .)"; git init -q; curl -fsS ${url} | tee page; cp ${data}/in .; git add .
    git -c user.name=T -c user.email=t@a.test commit -qm one`,
  Node: (url: string, data: string) => [
    "node",
    "-e",
    `fetch("${url}").then((reply) => reply.text()).then((text) => {
      fs.writeFileSync("${data}/out/page", text); console.log(text) })`,
  ],
};

test.for(Object.entries(FETCHING_JOBS))(
  "the policy suggested from a profile of %s lets it pass, and denies a new host",
  async ([, jobFor]) => {
    await nameServer(["web", "new"].map((name) => ({ name: `${name}.zone.test`, type: "A", data: SERVER })));
    const box = makeSandbox();
    const server = await webServer();
    for (const name of ["in", "out/.keep"]) box.write(join(box.outside, name), "1");
    const job = jobFor(`http://web.zone.test:${server.port}/`, box.outside);
    const profile = join(box.root, "dry.json");
    const dry = await box.run(job, { flags: ["--dry-run", "--profile", profile] });
    expect(dry.stdout).toContain("hello");

    const policy = box.write(
      join(box.root, "learnt.yaml"),
      (await box.command(["policy", "suggest", profile])).stdout,
    );
    const flags = ["--policy", policy];
    const [lint, same, straying] = await Promise.all([
      box.command(["evidence", "lint", profile, ...flags]),
      box.run(job, { flags }),
      box.run(jobFor(`http://new.zone.test:${server.port}/`, box.outside), { flags }),
    ]);
    expect(lint).toMatchObject({ status: 0, stdout: expect.stringMatching(/^No finding/) });
    expect(same).toMatchObject({ status: 0, stdout: dry.stdout, denied: [] });
    expect(straying.denied).toContainEqual(
      expect.objectContaining({ path_or_addr: expect.stringMatching(/^new\.zone\.test/), blocked: true }),
    );
    expect(server.requests.map(({ headers }) => headers.host?.split(":")[0])).toEqual([
      "web.zone.test",
      "web.zone.test",
    ]);
  },
);
