import { connect } from "node:net";
import { beforeAll, expect, test, vi } from "vitest";
import { listenTo } from "../support/network-service";
import { attempts, describeEachSetup, makeSandbox } from "../support/sandbox";
import {
  OTHER_SERVER,
  secureWebServer,
  SERVER,
  tcpServer,
  upstreamProxy,
  useTestNames,
  webServer,
} from "../support/servers";

beforeAll(useTestNames);

const allowing = (...ports: number[]) => `network:
  allowed_domains: [good.test, six.test, remote.test]
  allowed_ports: [${ports}]
  allowed_addresses: [${SERVER}, "::1"]`;
const CURL = "curl -sS --max-time 30";
const statusOf = (url: string) => `${CURL} -o /dev/null -w '%{http_code} ' '${url}'`;
const connections = (events: any[]) =>
  events.filter(({ kind, raw_detail }) => kind === "net_connect" && raw_detail.via);
const refusals = (denied: any[]) => denied.filter(({ severity }) => severity !== "low");

describeEachSetup("a job and the proxy", (setup) => {
  test("curl gets through by HTTP, CONNECT and SOCKS5, over IPv4 and IPv6", async () => {
    const box = makeSandbox(setup);
    const [web, secure, six] = [await webServer(), await secureWebServer(), await webServer("::1")];
    box.write("ca.pem", secure.certificate);
    const script = `${CURL} http://good.test:${web.port}/
      ${CURL} --cacert ca.pem https://good.test:${secure.port}/
      ${CURL} --proxy "$SOCKS_PROXY" http://six.test:${six.port}/`;
    const { stdout, events, denied } = await box.run(script, {
      flags: box.policy(allowing(web.port, secure.port, six.port)),
    });
    expect(stdout).toBe("hellohellohello");
    expect(refusals(denied)).toEqual([]);
    expect(connections(events)).toMatchObject([
      { path_or_addr: `good.test:${web.port}`, raw_detail: { via: "http", program: "/usr/bin/curl" } },
      { path_or_addr: `good.test:${secure.port}`, raw_detail: { via: "connect" } },
      { path_or_addr: `six.test:${six.port}`, raw_detail: { via: "socks5" } },
    ]);
    const curls = events.filter(
      ({ kind, path_or_addr }) => kind === "process_exec" && /curl$/.test(path_or_addr),
    );
    expect(connections(events)[0].pid).toBe(curls[0].pid);
  });

  test("Python's urllib works, and a denial tells it why", async () => {
    const box = makeSandbox(setup);
    const web = await webServer();
    const { stdout } = await box.python(
      `from urllib.request import urlopen
print(urlopen("http://good.test:${web.port}/").read().decode())
try: urlopen("http://bad.test:${web.port}/")
except OSError as error: print(error.read().decode())`,
      { flags: box.policy(allowing(web.port)) },
    );
    expect(stdout).toBe(
      `hello\nsandbox-audit: bad.test:${web.port} is denied by network.allowed_domains.\n\n`,
    );
  });

  test("an allowed name allows no look-alike, and no other port", async () => {
    const box = makeSandbox(setup);
    const [web, unlisted] = [await webServer(), await webServer()];
    const targets = [
      `notgood.test:${web.port}`,
      `good.test.evil.test:${web.port}`,
      `good.test:${unlisted.port}`,
    ];
    const script = targets.map((target) => statusOf(`http://${target}/`)).join("\n");
    const { stdout, denied } = await box.run(script, { flags: box.policy(allowing(web.port)) });
    expect(stdout).toBe("403 403 403 ");
    expect(refusals(denied).map(({ path_or_addr }) => path_or_addr)).toEqual(targets);
    expect([web.sockets, unlisted.sockets]).toEqual([[], []]);
  });

  test("a blocked name is blocked in every spelling", async () => {
    const box = makeSandbox(setup);
    const web = await webServer();
    const hosts = ["BAD.test", "bad.test.", "sub.bad.test", "bücher.test", "xn--bcher-kva.test", "good.test"];
    const network = `network: { mode: blocklist, blocked_domains: [bad.test, bücher.test], allowed_addresses: [${SERVER}] }`;
    const script = hosts.map((host) => statusOf(`http://${host}:${web.port}/`)).join("\n");
    const { stdout, denied } = await box.run(script, { flags: box.policy(network) });
    expect(stdout).toBe("403 403 403 403 403 200 ");
    expect(attempts(denied, `bad.test:${web.port}`)).toBe(2);
    expect(web.requests).toHaveLength(1);
  });

  test("of two loopback servers only the allowed one is reached, with the proxy or without", async () => {
    const box = makeSandbox(setup);
    const [web, other] = [await webServer(), await webServer(OTHER_SERVER)];
    const urls = [`http://${SERVER}:${web.port}/`, `http://${OTHER_SERVER}:${other.port}/`];
    const script = urls.map((url) => `${statusOf(url)}; ${statusOf(url)} --noproxy '*'`).join("\n");
    const { stdout, denied } = await box.run(script, { flags: box.policy(allowing(80)) });
    expect(stdout).toBe("200 200 403 000 ");
    expect(attempts(denied, `${OTHER_SERVER}:${other.port}`)).toBe(2);
    expect(other.sockets).toEqual([]);
  });

  test("a critical TLS server name stops the job before its next step", async () => {
    const box = makeSandbox(setup);
    const server = await tcpServer((socket) => socket.resume());
    const policy = `${allowing(server.port)}\nseverity_rules: { critical: { domains: [bad.test] } }`;
    const script = `${CURL} -k --connect-to ::good.test: https://bad.test:${server.port}/; echo next`;
    const { status, stdout, denied } = await box.run(script, { flags: box.policy(policy) });
    expect([status, stdout, server.bytesRead()]).toEqual([123, "", 0]);
    expect(refusals(denied)).toMatchObject([{ rule: "network.tls_server_name", severity: "critical" }]);
  });

  test("the collector's upstream proxy is used, and its password stays hidden", async () => {
    const box = makeSandbox(setup);
    const [upstream, secure] = [await upstreamProxy(), await secureWebServer()];
    const { stdout, events } = await box.run(`${CURL} -k https://remote.test:${secure.port}/; echo; env`, {
      flags: box.policy(allowing(secure.port)),
      env: { HTTPS_PROXY: upstream.url },
    });
    expect(stdout).toMatch(/^hello\n/);
    expect(upstream.asked).toEqual([`CONNECT remote.test:${secure.port}`]);
    expect(stdout + JSON.stringify(events)).not.toContain("ss-word");
  });

  test("another process cannot use the job's proxy", async () => {
    const box = makeSandbox(setup);
    const web = await webServer();
    const script = 'echo "${HTTP_PROXY##*:}"; for i in $(seq 600); do [ -e done ] && break; sleep 0.1; done';
    const { output, finished } = box.start(script, { flags: box.policy(allowing(web.port)) });
    await vi.waitUntil(() => output.stdout.endsWith("\n"), { timeout: 60_000 });
    const { socket, ended } = listenTo(connect(Number(output.stdout), "127.0.0.1"));
    socket.write(`GET http://good.test:${web.port}/ HTTP/1.1\r\n\r\n`);
    expect([await ended, socket.bytesWritten > 0]).toEqual(["", true]);
    box.write("done", "");
    expect([connections((await finished).events), web.sockets]).toEqual([[], []]);
  });
});
