import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { clientHello, inRecordsOf } from "../support/client-hello";
import { JOB, listenTo, startService } from "../support/network-service";
import {
  echoServer,
  OTHER_SERVER,
  secureWebServer,
  SERVER,
  tcpServer,
  upstreamProxy,
  useTestNames,
  webServer,
} from "../support/servers";

beforeAll(useTestNames);

const allowing = (port: number, more = {}) => ({
  allowed_domains: ["good.test", "twin.test", "six.test", "both.test", "elsewhere.test", "remote.test"],
  allowed_ports: [port],
  allowed_addresses: [SERVER, "::1"],
  ...more,
});
const get = (authority: string, headers = `Host: ${authority}\r\n`) =>
  `GET http://${authority}/a/../secret?key=1 HTTP/1.1\r\n${headers}\r\n`;
const tunnelTo = (authority: string) => `CONNECT ${authority} HTTP/1.1\r\n\r\n`;
const socksTo = (host: string, port: number, command = 1) =>
  Buffer.of(5, 1, 0, 5, command, 0, 3, host.length, ...Buffer.from(host), port >> 8, port & 255);
const ESTABLISHED = "HTTP/1.1 200 Connection established\r\n\r\n";
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 20_000 });
/** The bytes come with the connection's own event or, on a slow machine, with a later one. */
const bytesIn = (events: any[]) => events.findLast((event) => "bytes_sent" in event.raw_detail)?.raw_detail;
const connections = (events: any[]) => events.filter(({ kind }) => kind === "net_connect");

describe("plain HTTP", () => {
  test("a request is forwarded as written, and recorded without its path", async () => {
    const web = await webServer();
    const { exchange, finish } = await startService(allowing(web.port));
    const authority = `good.test:${web.port}`;
    const reply = await exchange(
      get(authority, `Host: ${authority}\r\nProxy-Authorization: x\r\nX-Kept: 1\r\n`),
    );
    expect(reply).toMatch(/^HTTP\/1.1 200 .*hello$/s);
    expect(web.requests).toMatchObject([{ url: "/a/../secret?key=1" }]);
    expect(web.requests[0].headers).toEqual({ host: authority, "x-kept": "1", connection: "close" });
    const events = finish();
    expect(connections(events)).toMatchObject([
      { path_or_addr: authority, allowed: true, count: 1, pid: JOB.pid, rule: "network.allowed_domains" },
    ]);
    expect(bytesIn(events)).toMatchObject({
      via: "http",
      method: "GET",
      host: "good.test",
      address: SERVER,
      program: JOB.program,
      bytes_sent: web.bytesRead(),
      bytes_received: web.sockets[0].bytesWritten,
    });
    expect(JSON.stringify(events)).not.toMatch(/secret|key=/);
  });

  test("each request of one connection is judged, and denials fold", async () => {
    const web = await webServer();
    const { exchange, finish } = await startService(allowing(web.port));
    const hosts = ["good.test", "bad.test", "bad.test", "bad.test", "twin.test"];
    const reply = await exchange(hosts.map((host) => get(`${host}:${web.port}`)).join(""));
    expect(reply.match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(["200", "403", "403", "403", "200"]);
    expect(reply).toContain(`sandbox-audit: bad.test:${web.port} is denied by network.allowed_domains.\n`);
    expect(web.requests).toHaveLength(2);
    expect(finish().filter(({ blocked }) => blocked)).toMatchObject([{ count: 1 }, { count: 2 }]);
  });

  test("a Host header cannot name another site", async () => {
    const web = await webServer();
    const { exchange, finish } = await startService(allowing(web.port));
    const twice = "Host: good.test\r\nHost: bad.test\r\n";
    expect(await exchange(get(`good.test:${web.port}`, twice))).toMatch(/^HTTP\/1.1 403/);
    expect(web.sockets).toHaveLength(0);
    expect(finish()).toMatchObject([{ path_or_addr: `bad.test:${web.port}`, rule: "network.http_host" }]);
  });

  test.for([
    ["Content-Length: 4\r\nConnection: content-length", "body"],
    ["Transfer-Encoding: chunked", "4\r\nbody\r\n0\r\n\r\n"],
    ["Content-Length: 4\r\nExpect: 100-continue", "body"],
    ["Content-Length: 4\r\nConnection: Upgrade\r\nUpgrade: h2c", "body"],
  ])("a body stays a body with %j", async ([headers, body]) => {
    const web = await webServer();
    const { exchange } = await startService(allowing(web.port));
    expect(await exchange(get(`good.test:${web.port}`, `${headers}\r\n`) + body)).toMatch(/hello$/);
    expect(web.requests).toMatchObject([{ body: "body" }]);
  });

  test("a WebSocket is joined, but not when the server declines", async () => {
    const [web, plain] = [await webServer(), await webServer()];
    web.server.on("upgrade", (_, socket) => {
      socket.write("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nfirst ");
      socket.pipe(socket);
    });
    const { exchange } = await startService(allowing(0, { allowed_ports: [web.port, plain.port] }));
    const offer = "Connection: Upgrade\r\nUpgrade: websocket\r\n";
    expect(await exchange(`${get(`good.test:${web.port}`, offer)}frame`)).toMatch(
      /^HTTP\/1.1 101.*first frame$/s,
    );
    expect(await exchange(get(`good.test:${plain.port}`, offer) + get("bad.test"))).toMatch(/hello$/);
    expect(plain.requests).toHaveLength(1);
  });

  test("an https URL is fetched only from a server that can be verified", async () => {
    const web = await secureWebServer();
    const { exchange } = await startService(allowing(web.port));
    const reply = await exchange(`GET https://good.test:${web.port}/ HTTP/1.1\r\n\r\n`);
    expect(reply).toMatch(/^HTTP\/1.1 502.*SELF_SIGNED/s);
  });

  test.for([
    "",
    "nonsense\r\n\r\n",
    "HTTP/1.1 000 Low\r\n\r\n",
    "HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
  ])("a server that answers %j gives 502", async (answer) => {
    const broken = await tcpServer((socket) => socket.once("data", () => socket.end(answer)));
    const { exchange } = await startService(allowing(broken.port));
    expect(await exchange(get(`good.test:${broken.port}`))).toMatch(/^HTTP\/1.1 502/);
  });

  test("a reply that is cut off does not look whole", async () => {
    const start = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\n";
    const broken = await tcpServer((socket) => socket.once("data", () => socket.end(start)));
    const { exchange } = await startService(allowing(broken.port));
    expect(await exchange(get(`good.test:${broken.port}`))).not.toMatch(/0\r\n\r\n$/);
  });

  test.for(["GET / HTTP/1.1\r\n\r\n", tunnelTo("good.test"), tunnelTo("good.test:99999"), "\x04\x01rubbish"])(
    "%j is a bad request",
    async (request) => {
      const { exchange } = await startService(allowing(80));
      expect(await exchange(request)).toMatch(/^HTTP\/1.1 400/);
    },
  );
});

describe("tunnels", () => {
  test("CONNECT and SOCKS5 carry early bytes and a half-close, and count each way", async () => {
    const server = await tcpServer((socket) => socket.resume().on("end", () => socket.end("all heard")));
    const { exchange, finish } = await startService(allowing(server.port));
    expect(await exchange(`${tunnelTo(`good.test:${server.port}`)}ping`)).toBe(`${ESTABLISHED}all heard`);
    const reply = await exchange(Buffer.concat([socksTo("good.test", server.port), Buffer.from("ping")]));
    expect(reply).toBe("\x05\0\x05\0\0\x01\0\0\0\0\0\0all heard");
    const details = finish().map((event) => event.raw_detail);
    expect(details.filter((detail) => "bytes_sent" in detail)).toMatchObject([
      { via: "connect", bytes_sent: 4, bytes_received: 9 },
      { via: "socks5", bytes_sent: 4, bytes_received: 9 },
    ]);
  });

  test("SOCKS5 says what is not allowed and what is not supported", async () => {
    const { exchange } = await startService(allowing(80));
    expect((await exchange(socksTo("bad.test", 80))).charCodeAt(3)).toBe(2);
    expect((await exchange(socksTo("good.test", 80, 3))).charCodeAt(3)).toBe(7);
  });

  test.for([
    "127.0.0.3",
    "0x7f.3",
    "2130706435",
    "0177.0.0.3",
    "[::ffff:127.0.0.3]",
    "127.0.0.3.",
    "elsewhere.test",
  ])("%s is judged as the address it is", async (host) => {
    const forbidden = await echoServer(OTHER_SERVER);
    const { exchange, finish } = await startService(allowing(forbidden.port, { mode: "open" }));
    expect(await exchange(tunnelTo(`${host}:${forbidden.port}`))).toMatch(/^HTTP\/1.1 403/);
    expect(forbidden.sockets).toHaveLength(0);
    expect(finish()).toMatchObject([
      { rule: "network.allowed_addresses", blocked: true, raw_detail: { address: OTHER_SERVER } },
    ]);
  });

  test.for([
    ["six.test", "::1"],
    ["[::1]", "::1"],
    ["localhost", "::1"],
    ["both.test", "::1"],
    ["both.test", SERVER],
  ])("%s reaches a server on %s", async ([host, address]) => {
    const echo = await echoServer(address);
    const { exchange, finish } = await startService(allowing(echo.port));
    expect(await exchange(`${tunnelTo(`${host}:${echo.port}`)}ping`)).toBe(`${ESTABLISHED}ping`);
    expect(bytesIn(finish())).toMatchObject({ address });
  });

  test("an allowed server that is down gives 502, and is recorded", async () => {
    const { exchange, finish } = await startService(allowing(9));
    expect(await exchange(tunnelTo("good.test:9"))).toMatch(/^HTTP\/1.1 502.*ECONNREFUSED/s);
    expect(finish()).toMatchObject([{ allowed: true, raw_detail: { error: "ECONNREFUSED" } }]);
  });

  test("a long connection is recorded while it is open, and its bytes at the close", async () => {
    const echo = await echoServer();
    const { open, events, finish } = await startService(allowing(echo.port));
    const { socket, until } = await open();
    socket.write(`${tunnelTo(`good.test:${echo.port}`)}ping`);
    await until("ping");
    await eventually(() => expect(events).toMatchObject([{ kind: "net_connect" }]));
    expect(finish()[1]).toMatchObject({
      kind: "other",
      raw_detail: { op: "transfer", bytes_sent: 4, bytes_received: 4 },
    });
  });

  test("a redirected connection falls back to the name's other addresses", async () => {
    const { port } = await echoServer();
    const { claimed } = await startService(allowing(port));
    const socket = await claimed({
      destination: { hosts: ["good.test"], address: "::1", port, fallbacks: [SERVER] },
    });
    expect(await text(socket.end("ping"))).toBe("ping");
  });

  test("a reader that stalls holds the server back, and loses nothing", async () => {
    const data = randomBytes(96 << 20);
    const server = await tcpServer((socket) => socket.end(data));
    const { claimed } = await startService(allowing(server.port));
    const socket = await claimed({
      destination: { hosts: ["good.test"], address: SERVER, port: server.port },
    });
    socket.end();
    await eventually(() => expect(server.sockets).toHaveLength(1));
    await sleep(500);
    expect(server.sockets[0].writableFinished).toBe(false);
    const hash = createHash("sha1");
    for await (const chunk of socket) hash.update(chunk);
    expect(hash.digest("hex")).toBe(createHash("sha1").update(data).digest("hex"));
  });

  test("a reset on either side reaches the other", async () => {
    const echo = await echoServer();
    const { open } = await startService(allowing(echo.port));
    const [first, second] = [await open(), await open()];
    for (const { socket, until } of [first, second]) {
      socket.write(`${tunnelTo(`good.test:${echo.port}`)}ping`);
      await until("ping");
    }
    first.socket.resetAndDestroy();
    echo.sockets[1].resetAndDestroy();
    await eventually(() =>
      expect([echo.sockets[0].destroyed, second.socket.destroyed]).toEqual([true, true]),
    );
  });
});

describe("the name in the first bytes", () => {
  async function redirected(settings = {}) {
    const server = await tcpServer((socket) => socket.resume().write("banner"));
    const started = await startService(allowing(server.port), settings);
    const destination = { hosts: ["good.test", "twin.test"], address: SERVER, port: server.port };
    const client = await started.open({ destination });
    await client.until("banner");
    return { ...started, server, client };
  }

  test("any name that was looked up for the address passes", async () => {
    const { server, client, finish } = await redirected();
    const hello = await clientHello("TWIN.test");
    client.socket.write(hello);
    await eventually(() => expect(server.bytesRead()).toBe(hello.length));
    expect(bytesIn(finish())).toMatchObject({ via: "redirect", host: "twin.test" });
  });

  test.for([
    ["a ClientHello", "network.tls_server_name", () => clientHello("elsewhere.test")],
    [
      "split records",
      "network.tls_server_name",
      async () => inRecordsOf(3, await clientHello("elsewhere.test")),
    ],
    ["a request", "network.http_host", () => Buffer.from("GET / HTTP/1.1\r\nhOsT: elsewhere.test\r\n\r\n")],
  ] as const)("another name in %s sends no byte", async ([, rule, make]) => {
    const { server, client, finish } = await redirected();
    const bytes = await make();
    for (const part of [bytes.subarray(0, 1), bytes.subarray(1, 20), bytes.subarray(20)]) {
      client.socket.write(part);
      await sleep(10);
    }
    await client.ended;
    expect(server.bytesRead()).toBe(0);
    expect(finish().filter(({ blocked }) => blocked)).toMatchObject([
      { path_or_addr: `elsewhere.test:${server.port}`, rule, severity: "medium", pid: JOB.pid },
    ]);
  });

  test("a name that stops the job gets no answer, nor does anything after it", async () => {
    const policy = { severity_rules: { critical: { domains: ["bad.test"] } } };
    const { server, client, recorder, open } = await redirected({ policy });
    client.socket.write(await clientHello("bad.test"));
    await eventually(() => expect(recorder.cause).toMatchObject({ severity: "critical" }));
    const later = await open();
    later.socket.write(tunnelTo(`good.test:${server.port}`));
    await sleep(200);
    expect([client.heard.text, client.socket.readableEnded, later.heard.text]).toEqual(["banner", false, ""]);
  });

  test("a dry run records the name and lets it pass", async () => {
    const { server, client, finish } = await redirected({ mode: "dry-run" });
    const hello = await clientHello("bad.test");
    client.socket.write(hello);
    await eventually(() => expect(server.bytesRead()).toBe(hello.length));
    expect(finish().filter(({ allowed }) => !allowed)).toMatchObject([{ blocked: false }]);
  });
});

describe("claims", () => {
  test("a connection that nobody claims is dropped, unanswered and unrecorded", async () => {
    const web = await webServer();
    const { service, finish } = await startService(allowing(web.port));
    const { socket, ended } = listenTo(connect(service.ports.proxy, "127.0.0.1"));
    socket.write(get(`good.test:${web.port}`));
    expect([await ended, web.sockets, finish()]).toEqual(["", [], []]);
  });

  test("a claim does not cover the same port on another address", async () => {
    const { service } = await startService(allowing(80));
    const { socket, ended } = listenTo(
      connect({ port: service.ports.proxy, host: "127.0.0.1", localAddress: OTHER_SERVER }),
    );
    await once(socket, "connect");
    service.claim({ protocol: "tcp", service: "proxy", sourcePort: socket.localPort!, ...JOB });
    socket.write(get("bad.test"));
    expect(await ended).toBe("");
  });

  test("too many connections are a limit, not a crash", async () => {
    const { open, events } = await startService(allowing(80));
    for (let count = 0; count < 1025; count++) await open();
    await eventually(() => expect(events).toMatchObject([{ kind: "resource_limit" }]));
  });
});

describe("an upstream proxy", () => {
  test("gets the name and the credentials, and the job sees neither them nor its handshake", async () => {
    const [upstream, echo] = [await upstreamProxy(), await echoServer()];
    const env = { http_proxy: upstream.url, HTTPS_PROXY: upstream.url, NO_PROXY: "x.test, .twin.test" };
    const { exchange, service, finish } = await startService(allowing(echo.port), { env });
    const remote = `remote.test:${echo.port}`;
    expect(await exchange(get(remote))).toMatch(/hello from upstream$/);
    expect(await exchange(`${tunnelTo(`twin.test:${echo.port}`)}direct`)).toBe(`${ESTABLISHED}direct`);
    expect(await exchange(`${tunnelTo(remote)}ping`)).toBe(`${ESTABLISHED}ping`);
    const destination = { hosts: ["remote.test"], address: "127.199.0.1", port: echo.port };
    expect(await exchange("ping", { destination })).toBe("ping");
    expect(upstream.asked).toEqual([
      `GET http://${remote}/a/../secret?key=1`,
      ...Array(2).fill(`CONNECT ${remote}`),
    ]);
    expect(bytesIn(finish())).toMatchObject({ upstream: true, bytes_sent: 4, bytes_received: 4 });
    expect(JSON.stringify([finish(), service.environment])).not.toContain("ss-word");
  });

  test("hears nothing of a denied name, or of one that resolves to a denied address", async () => {
    const upstream = await upstreamProxy();
    const { exchange } = await startService(allowing(80), { env: { ALL_PROXY: upstream.url } });
    for (const host of ["bad.test", "elsewhere.test"])
      expect(await exchange(get(host))).toMatch(/^HTTP\/1.1 403/);
    expect(upstream.asked).toEqual([]);
  });

  test("that turns the collector down gives 502", async () => {
    const upstream = await upstreamProxy();
    const { exchange } = await startService(allowing(80), {
      env: { ALL_PROXY: `${OTHER_SERVER}:${upstream.port}` },
    });
    expect(await exchange(get("good.test"))).toMatch(/^HTTP\/1.1 502.*credentials/s);
    expect(await exchange(tunnelTo("good.test:80"))).toMatch(/^HTTP\/1.1 502.*407/s);
  });

  test("may speak SOCKS5", async () => {
    const heard: string[] = [];
    const replies = ["\x05\x02", "\x01\0", "\x05\0\0\x01\0\0\0\0\0\0HTTP/1.1 200 OK\r\n\r\nhello"];
    const socks = await tcpServer((socket) =>
      socket.on("data", (bytes) => {
        const reply = replies[heard.push(bytes.toString("latin1")) - 1];
        if (reply) socket.write(reply);
        else socket.end();
      }),
    );
    const env = { ALL_PROXY: `socks5h://ada:pw@${SERVER}:${socks.port}` };
    const { exchange } = await startService(allowing(80), { env });
    expect(await exchange(get("remote.test"))).toContain("hello");
    expect(heard.slice(1, 3)).toEqual(["\x01\x03ada\x02pw", "\x05\x01\0\x03\x0bremote.test\0\x50"]);
  });
});
