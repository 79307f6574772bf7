import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificate";
import { gitBackend } from "../support/git-server";
import { aboveLow, describeEachSetup, makeSandbox, type Sandbox } from "../support/sandbox";
import { echoServer, listen, SERVER, tcpServer, useTestNames, webServer } from "../support/servers";
import { temporaryFolder } from "../support/temporary-folder";
import { THOROUGH } from "../support/thorough";

beforeAll(useTestNames);

/** No pattern takes it for a secret. */
const VALUE = "plain/words+that=nobody-may-see";
const CURL = "curl -sS --max-time 60";
const BEARER = '-H "Authorization: Bearer $API_KEY"';

async function secureServer(
  box: Sandbox,
  serve: http.RequestListener,
  names = "DNS:good.test,DNS:twin.test",
) {
  const { keyFile, certFile } = selfSigned(names);
  const [key, cert] = [keyFile, certFile].map((file) => readFileSync(file));
  const seen: http.IncomingMessage[] = [];
  const server = https.createServer({ key, cert }, (request, response) => {
    seen.push(request);
    serve(request, response);
  });
  const listening = await listen(server);
  const env = { API_KEY: VALUE, SSL_CERT_FILE: box.write(join(box.outside, "authority.pem"), cert) };
  return { ...listening, seen, env, url: `https://good.test:${listening.port}` };
}

function policy(box: Sandbox, ports: number[], { hosts = ["good.test"], requests = {} } = {}) {
  const network = {
    allowed_domains: ["good.test", "twin.test"],
    allowed_ports: ports,
    allowed_addresses: [SERVER, "127.0.0.1"],
    requests,
  };
  return box.policy(
    `network: ${JSON.stringify(network)}\ncredentials: [{ env: API_KEY, hosts: ${JSON.stringify(hosts)} }]`,
  );
}

const hello: http.RequestListener = (_, response) => void response.end("hello ");
const requestsOf = ({ events }) => events.filter(({ raw_detail }) => raw_detail?.op === "request");

const echo: http.RequestListener = ({ url, headers: { authorization = "" } }, response) => {
  const text = `<${authorization}>`;
  if (url === "/gzip") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(text));
  else if (url === "/header") response.writeHead(200, text, { "x-echo": text }).end();
  else if (url === "/escaped") response.end(encodeURIComponent(text) + btoa(`x${text}`));
  else if (url === "/slow")
    response.write(text.slice(0, 20), () => setTimeout(() => response.end(text.slice(20)), 100));
  else response.end(text);
};

describeEachSetup("a credential", (setup) => {
  test("reaches its server, and is nowhere that the job can look", async () => {
    const box = makeSandbox(setup);
    const { port, url, seen, env } = await secureServer(box, echo);
    const script = `for path in plain gzip header escaped slow; do ${CURL} -i --compressed ${BEARER} ${url}/$path; done
      ${CURL} -u "user:$API_KEY" ${url}/basic
      env; echo "$0"; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr -d '\\0'
      grep -rhs -e nobody -e 'PRIVATE KEY' . "$HOME" "$TMPDIR/.." | grep -v '^nobody:'; true`;
    // The value is also on the collector's command line, and in a second variable.
    const run = await box.run(["sh", "-c", script, VALUE], {
      env: { ...env, COPY: `x${VALUE}` },
      flags: [...policy(box, [port]), "--env", "COPY"],
    });
    expect(seen.map(({ headers }) => headers.authorization)).toEqual([
      ...Array(5).fill(`Bearer ${VALUE}`),
      `Basic ${btoa(`user:${VALUE}`)}`,
    ]);
    expect(run.stdout.split(`<Bearer ${"*".repeat(VALUE.length)}>`)).toHaveLength(6);
    expect(run.stdout).toMatch(/^COPY=xsandbox-audit-placeholder-/m);
    const everything = run.stdout + run.stderr + JSON.stringify([run.events, run.result]);
    for (const form of [
      "nobody-may-see",
      btoa(`user:${VALUE}`),
      btoa(`x<Bearer ${VALUE}>`),
      "BEGIN PRIVATE KEY",
    ])
      expect(everything).not.toContain(form);
    expect(requestsOf(run)[0].raw_detail).toMatchObject({
      method: "GET",
      url_path: "/plain",
      credentials: "API_KEY",
    });
  });

  test("with a real git server, clone and fetch succeed, and push is denied however it is spelt", async () => {
    const box = makeSandbox(setup);
    const root = temporaryFolder();
    const git = "git -c user.name=T -c user.email=t@t.test";
    const onServer = (script: string) =>
      String(
        execFileSync("sh", ["-ec", script], { cwd: root, env: { PATH: "/usr/bin:/bin", HOME: root } as any }),
      );
    onServer(
      `git init -q -b main app; cd app; ${git} commit -q --allow-empty -m one; git clone -q --bare . ../app.git`,
    );
    const { port, url, seen, env } = await secureServer(box, gitBackend(root, `user:${VALUE}`));
    const spellings = [
      "git-receive%2Dpack",
      "x/../git-receive-pack",
      "./git-receive-pack",
      "x/%2e%2e%2fgit-receive-pack",
      "/git-receive-pack;a",
      "GIT-RECEIVE-PACK",
    ];
    const post = `${CURL} --path-as-is -d x -u "user:$API_KEY" -o /dev/null -w '%{http_code} '`;
    const run = await box.run(
      `git clone -q "https://user:$API_KEY@good.test:${port}/app.git" && cd app && git fetch -q && git log --format=%s
      ${git} commit -q --allow-empty -m two; git push -q || echo refused
      ${spellings.map((path) => `${post} '${url}/app.git/${path}'`).join("\n")}
      ${post} -k https://${SERVER}:${port}/app.git/git-receive-pack
      ${post} -k --noproxy '*' https://${SERVER}:${port}/app.git/git-receive-pack`,
      { env, flags: policy(box, [port], { requests: { deny: "good.test/**/git-receive-pack" } }) },
    );
    expect(run.stdout, run.stderr).toBe(`one\nrefused\n${"403 ".repeat(8)}`);
    expect(onServer("git -C app.git log --format=%s")).toBe("one\n");
    expect(
      seen.filter(({ method }) => method === "POST").every(({ url }) => url === "/app.git/git-upload-pack"),
    ).toBe(true);
    expect(
      requestsOf({ events: aboveLow(run) }).map(({ rule, raw_detail }) => [rule, raw_detail.url_path]),
    ).toEqual(
      ["git-receive-pack", ...spellings, "git-receive-pack", "git-receive-pack"].map((path) => [
        "network.requests.deny",
        `/app.git/${path}`,
      ]),
    );
  });
});

test("curl, Node, Python and Java trust the run's authority with no set-up", async () => {
  const box = makeSandbox();
  const { port, url, seen, env } = await secureServer(box, hello);
  box.writeAll({
    "get.mjs": `const reply = await fetch("${url}/node", { headers: { key: process.env.API_KEY } }); process.stdout.write(await reply.text());`,
    "get.py": `import os, urllib.request as u; print(u.urlopen(u.Request("${url}/python", headers={"key": os.environ["API_KEY"]})).read().decode(), end="")`,
    "Get.java": `class Get { public static void main(String[] a) throws Exception {
      var c = new java.net.URL("${url}/java").openConnection(); c.setRequestProperty("key", System.getenv("API_KEY"));
      c.getInputStream().transferTo(System.out); } }`,
    "get.go": `package main\nimport ("io"; "net/http"; "os")\nfunc main() { q, _ := http.NewRequest("GET", "${url}/go", nil)
      q.Header.Set("key", os.Getenv("API_KEY")); r, e := http.DefaultClient.Do(q); if e != nil { panic(e) }; io.Copy(os.Stdout, r.Body) }`,
  });
  const clients = [
    `${CURL} -H "key: $API_KEY" ${url}/curl`,
    "node get.mjs",
    "python3 get.py",
    "java Get.java",
    ...(THOROUGH ? ["go run get.go"] : []),
  ];
  const run = await box.run(clients.join("\n"), { env, flags: policy(box, [port]) });
  expect(run.stdout, run.stderr).toBe("hello ".repeat(clients.length));
  expect(seen.map(({ headers }) => headers.key)).toEqual(clients.map(() => VALUE));
  expect([aboveLow(run), run.result.hints]).toEqual([[], []]);
});

test("a key follows no redirect, and its placeholder elsewhere is a finding", async () => {
  const box = makeSandbox();
  const other = await webServer();
  const location = `http://twin.test:${other.port}/`;
  const { port, url, env } = await secureServer(box, (_, response) =>
    response.writeHead(302, { location }).end(),
  );
  const run = await box.run(
    `${CURL} --location-trusted ${BEARER} ${url}; ${CURL} --noproxy '*' -u "a:$API_KEY" http://${SERVER}:${other.port}/`,
    { env, flags: policy(box, [port, other.port]) },
  );
  expect(run.stdout).toBe("hellohello");
  expect(other.requests[0].headers.authorization).toMatch(/^Bearer sandbox-audit-placeholder-/);
  expect(aboveLow(run).map(({ kind, path_or_addr }) => `${kind} ${path_or_addr}`)).toEqual([
    `finding twin.test:${other.port}`,
    `finding ${SERVER}:${other.port}`,
  ]);
});

test("plain HTTP gets a key only at a named port on loopback, where the job may not listen", async () => {
  const box = makeSandbox();
  const [named, local, unnamed] = [await webServer(), await webServer("127.0.0.1"), await webServer()];
  const free = 18_765;
  const hosts = [`good.test:${named.port}`, `localhost:${local.port}`, "twin.test", `localhost:${free}`];
  const run = await box.run(
    `${CURL} ${BEARER} http://good.test:${named.port}/ http://localhost:${local.port}/ http://127.0.0.1:${local.port}/ http://twin.test:${unnamed.port}/
    ${CURL} ${BEARER} --noproxy '*' http://good.test:${named.port}/
    python3 -c 'import socket; socket.create_server(("127.0.0.1", ${free}))'`,
    { env: { API_KEY: `${VALUE}\r\n` }, flags: policy(box, [named.port, unnamed.port], { hosts }) },
  );
  const keys = [named, local, unnamed].map(({ requests }) =>
    requests.map(({ headers }) => headers.authorization === `Bearer ${VALUE}`),
  );
  expect(keys, run.stderr).toEqual([[true, true], [true, true], [false]]);
  expect(aboveLow(run).map(({ rule }) => rule)).toEqual(["credentials", "credentials.port"]);
});

test("a server that cannot prove its name gets no request", async () => {
  const box = makeSandbox();
  const { port, url, seen, env } = await secureServer(box, hello, "DNS:twin.test");
  const flags = policy(box, [port]);
  const [misnamed, unknown] = [
    await box.run(`${CURL} -k ${BEARER} ${url}`, { env, flags }),
    await box.run(`${CURL} -k ${BEARER} ${url}`, { env: { API_KEY: VALUE }, flags }),
  ];
  expect(misnamed.stdout).toContain("ERR_TLS_CERT_ALTNAME_INVALID");
  expect(unknown.stdout).toContain("set the collector's SSL_CERT_FILE");
  expect(seen).toEqual([]);
});

test("another host is not intercepted, and a client that pins is told the cause", async () => {
  const box = makeSandbox();
  const { port, url, env } = await secureServer(box, hello);
  box.write("own.pem", readFileSync(env.SSL_CERT_FILE));
  const run = await box.run(
    `${CURL} --cacert own.pem https://twin.test:${port}/
    ${CURL} --cacert own.pem ${url}; python3 -c 'import urllib.request as u, ssl; u.urlopen("${url}", context=ssl.create_default_context(cafile="own.pem"))' 2>/dev/null`,
    { env, flags: policy(box, [port]) },
  );
  expect(run.stdout).toBe("hello ");
  expect(run.result.hints).toEqual(
    Array(2).fill(expect.stringMatching(/hung up on the certificate for good.test.*pins/)),
  );
  const pinned = await box.run(`${CURL} --pinnedpubkey sha256//${btoa("x".repeat(32))} ${url}`, {
    env,
    flags: policy(box, [port]),
  });
  expect(pinned.stderr).toContain("/usr/bin/curl hung up on the certificate");
});

test("streams, WebSockets and large uploads pass through, over one connection where they can", async () => {
  const box = makeSandbox();
  let stream: http.ServerResponse;
  const { port, url, server, sockets, env } = await secureServer(box, async (request, response) => {
    if (request.url === "/events") return void (stream = response).write("data: first\n\n");
    if (request.url === "/finish") stream.end("data: last\n\n");
    const hash = createHash("sha256");
    for await (const chunk of request) hash.update(chunk);
    response.end(`${hash.digest("hex")}\n`);
  });
  server.on("upgrade", ({ headers }, socket) => {
    const frame = (text: string) => Buffer.concat([Buffer.of(0x81, text.length), Buffer.from(text)]);
    socket.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n");
    // The second ends as the key begins, and must not be held back for that.
    socket.write(Buffer.concat([frame(String(headers.key)), frame("p")]));
    socket.once("data", (bytes) => socket.end(frame(`got ${bytes}`)));
  });
  box.write(
    "live.py",
    `import os, socket, ssl, urllib.request as u
events = u.urlopen("${url}/events")
print(events.readline().strip().decode()); u.urlopen("${url}/finish").read(); print(events.read().strip().decode())
s = ssl.create_default_context().wrap_socket(socket.create_connection(("good.test", ${port})), server_hostname="good.test")
s.sendall(f"GET / HTTP/1.1\\r\\nHost: good.test\\r\\nConnection: Upgrade\\r\\nUpgrade: websocket\\r\\nKey: {os.environ['API_KEY']}\\r\\n\\r\\n".encode())
f = s.makefile("rb")
while f.readline().strip(): pass
def frame(): print(f.read(f.read(2)[1]).decode())
frame(); frame(); s.sendall(b"hi"); frame()`,
  );
  const run = await box.run(
    `head -c 50000000 /dev/urandom >big; sha256sum <big | cut -c-64; ${CURL} -T big ${url}/a -T big ${url}/b; python3 live.py`,
    { env, flags: policy(box, [port]) },
  );
  const [hash, ...rest] = run.stdout.trim().split("\n");
  expect(rest, run.stderr).toEqual([
    hash,
    hash,
    "data: first",
    "data: last",
    "*".repeat(VALUE.length),
    "p",
    "got hi",
  ]);
  expect(sockets).toHaveLength(4);
});

test("allow rules narrow a host, whose tunnels then carry nothing but its own HTTP", async () => {
  const box = makeSandbox();
  const { port, url, seen, env } = await secureServer(box, hello);
  const other = await echoServer();
  const status = `${CURL} -o /dev/null -w '%{http_code} '`;
  const run = await box.run(
    `${status} '${url}/public/a?token=hush'; ${status} ${url}/private; ${status} -d x ${url}/public/a
    ${status} -H 'X-HTTP-Method-Override: DELETE' ${url}/public/a; ${status} -H 'Host: twin.test' ${url}/public/a
    python3 -c 'import socket; s = socket.create_connection(("good.test", ${other.port})); s.send(b"SSH-2.0\\r\\n"); print(s.recv(12))'`,
    { env, flags: policy(box, [port, other.port], { requests: { allow: "GET good.test/public" } }) },
  );
  expect(run.stdout).toBe("200 403 403 403 403 b'HTTP/1.1 403'\n");
  expect([seen.length, other.bytesRead()]).toEqual([1, 0]);
  expect(JSON.stringify(requestsOf(run))).not.toContain("hush");
});

test("a rule holds by address under a made-up name, under a wildcard, and behind padding", async () => {
  const box = makeSandbox();
  const { port, url, seen, env } = await secureServer(box, hello, `DNS:good.test,IP:${SERVER}`);
  const direct = `${CURL} -k --noproxy '*' --resolve made-up.test:${port}:${SERVER}`;
  const padding = [..."ABCDEFGHIJ"].map((letter) => `_method=XA${letter}`).join("&");
  const cases = [
    ["good.test/admin", `${direct} -H 'Host: good.test' https://made-up.test:${port}/admin`],
    ["*.wild.test/admin", `${direct} -H 'Host: a.wild.test' https://${SERVER}:${port}/admin`],
    ["DELETE good.test", `${CURL} -d x '${url}/?${padding}&_method=DELETE'`],
  ];
  for (const [deny, script] of cases)
    expect(
      (await box.run(script, { env, flags: policy(box, [port], { requests: { deny } }) })).stdout,
    ).toMatch(/^sandbox-audit: /);
  expect(seen).toEqual([]);
});

test("a reply that is malformed, or is reset before its end, is an error to the client alone", async () => {
  const box = makeSandbox();
  const odd = await tcpServer((socket) =>
    socket.once("data", () => socket.end("HTTP/1.1 200 O\x01K\r\n\r\n")),
  );
  const cut = await tcpServer((socket) =>
    socket.once("data", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\npart", () => setTimeout(() => socket.resetAndDestroy(), 200)),
    ),
  );
  const fetches = [odd, cut].map(
    ({ port }) => `${CURL} -f -o /dev/null http://good.test:${port}/ || echo failed`,
  );
  const run = await box.run(fetches.join("\n"), {
    env: { API_KEY: VALUE },
    flags: policy(box, [odd.port, cut.port]),
  });
  expect(run).toMatchObject({ status: 0, stdout: "failed\nfailed\n" });
});

test("a credential that is missing or too short is named, and a dry run says that it hides none", async () => {
  const box = makeSandbox();
  const flags = policy(box, [443]);
  expect((await box.run("echo ${API_KEY-unset}", { flags })).stderr).toContain("API_KEY is not set");
  expect(await box.run("true", { flags, env: { API_KEY: "abc" } })).toMatchObject({
    status: 125,
    stderr: expect.stringContaining("at least 8"),
  });
  const dry = await box.run('/bin/echo "$API_KEY"', {
    flags: [...flags, "--dry-run"],
    env: { API_KEY: VALUE },
  });
  expect(dry.result.degradations).toMatchObject([{ id: "no_interception" }]);
  expect(JSON.stringify(dry.events)).not.toContain(VALUE);
});
