import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { describe, expect, test } from "vitest";
import { describeEvent } from "@/lib/events/describe";
import { formatViolations } from "@/lib/events/violations";
import { resolvePolicy } from "@/lib/policy/resolve";
import { MAX_PARTS } from "./parts";
import { stageFile, type StageOptions } from "./stage";
import { timeOf } from "./times";

const policy = resolvePolicy({ version: 1 });
const fixture = (name: string) => readFileSync(`tests/fixtures/imports/${name}`, "utf8");
const TETRAGON = readFileSync("examples/tetragon.jsonl", "utf8");
const LINES = TETRAGON.trim().split("\n");
const RECORDS = LINES.map((line) => JSON.parse(line));
const asLines = (...records: unknown[]) => records.map((record) => JSON.stringify(record)).join("\n");

async function stage(content: string | Buffer, options: Partial<StageOptions> = {}, chunkSize = 2 ** 16) {
  const bytes = Buffer.from(content);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  const file = await stageFile(chunks(), { policy, ...options });
  const events = [...file.read()].map(({ event }) => event);
  file.close();
  const rows = events.map(
    ({ kind, path_or_addr, severity, allowed, blocked }) =>
      `${kind} ${path_or_addr} ${severity} ${blocked ? "blocked" : allowed ? "allowed" : "unblocked"}`,
  );
  return {
    ...file,
    events,
    rows,
    bad: file.badLines.first.map(({ line, message }) => `${line}: ${message}`),
  };
}

const hook = (function_name: string, args: unknown[], more = {}) => ({
  process_kprobe: { process: { pid: 1, binary: "/bin/x", cwd: "/etc" }, function_name, args, ...more },
  time: "2026-01-15T10:00:00Z",
});

describe("each format is detected and read", () => {
  test.each([
    [
      "audit-log.jsonl",
      "jsonl",
      [
        "other isolation info allowed",
        "fs_read /srv/ci/.aws/café critical blocked",
        "other card0 low allowed",
      ],
    ],
    [
      "goccia.jsonl",
      "goccia",
      [
        "net_connect api.test:443 info allowed",
        "capability https://api.test/v1 info allowed",
        "net_connect pastebin.com:80 critical blocked",
        "capability Function medium blocked",
        "fs_read ../../root/.ssh/id_rsa critical unblocked",
        "other import.provider left-pad info allowed",
      ],
    ],
    [
      "koda.json",
      "koda",
      [
        "fs_read /Users/ci/.ssh/id_rsa critical blocked",
        "fs_write /etc/hosts high blocked",
        "net_connect api.test:443 medium blocked",
        "process_exec /bin/ls medium blocked",
        "other  medium blocked",
      ],
    ],
    [
      "violations.txt",
      "violations",
      [
        "fs_read /root/.aws/credentials critical blocked",
        "fs_write /work/My Files/a(1).txt medium blocked",
        "fs_write /work/My Files/a(1).txt medium blocked",
        "net_connect api.test:443 medium blocked",
        "other  medium blocked",
        "fs_write /etc/hosts high blocked",
        "net_connect api.test:443 medium blocked",
        "fs_write /Users/ci/.aws/x critical blocked",
      ],
    ],
    [
      "assay-profile.yaml",
      "assay",
      [
        "fs_read ~/.ssh/config critical unblocked",
        "process_exec /usr/bin/git info allowed",
        "degradation backend_unavailable low allowed",
      ],
    ],
    [
      "assay-kernel.jsonl",
      "assay",
      [
        "fs_read /etc/app.conf medium unblocked",
        "fs_write /etc/app.conf high unblocked",
        "net_connect 192.0.2.7:443 medium unblocked",
        "net_connect [2001:db8::7]:443 medium blocked",
      ],
    ],
    [
      "falco.jsonl",
      "falco",
      [
        "fs_write /etc/cron.d/x high unblocked",
        "net_connect 192.0.2.7:3306 low unblocked",
        "other Privileged pod critical unblocked",
      ],
    ],
  ])("%s", async (name, format, rows) => {
    const file = await stage(fixture(name));
    expect(file).toMatchObject({ format, rows, bad: [] });
    expect(JSON.stringify(file.events)).not.toContain("hunter2");
  });

  test("Tetragon, of which only an enforced call is blocked", async () => {
    const passwd = { file_arg: { path: "etc/passwd" } };
    const kill = { action: "KPROBE_ACTION_SIGKILL" };
    const text = asLines(
      hook("__x64_sys_write", [passwd, { size_arg: "627" }], kill),
      hook("security_file_permission", [passwd, { int_arg: 4 }], kill),
      hook("security_file_permission", [passwd, { int_arg: 2 }], { action: "KPROBE_ACTION_OVERRIDE" }),
      hook("__arm64_sys_openat", [{ int_arg: -100 }, { string_arg: "motd" }, { int_arg: 577 }]),
      hook("tcp_connect", [{ sock_arg: { daddr: "2001:db8::7", dport: 80 } }]),
      hook("__x64_sys_setns", []),
      { process_listen: { ip: "192.0.2.1", port: 80 } },
      { process_connect: { destination_ip: "192.0.2.7", protocol: "TCP" } },
      { process_loader: { path: "/lib/x.so" } },
    );
    const { rows, events } = await stage(text);
    expect(rows).toEqual([
      "fs_write /etc/passwd high unblocked",
      "fs_read /etc/passwd medium blocked",
      "fs_write /etc/passwd high blocked",
      "fs_write /etc/motd high unblocked",
      "net_connect [2001:db8::7]:80 medium unblocked",
      "syscall setns info allowed",
      "net_listen 192.0.2.1:80 medium unblocked",
      "net_connect 192.0.2.7:0 medium unblocked",
      "other process_loader info allowed",
    ]);
    expect(describeEvent(events[0]!)).toContain(
      "The process was killed, which may not have stopped the call.",
    );
    expect(events[8]!.raw_detail).toMatchObject({ record: { process_loader: { path: "/lib/x.so" } } });
    const monitored = await stage(text, { observedOnly: true });
    expect(monitored.events.filter(({ blocked, raw_detail }) => blocked || raw_detail!.killed)).toEqual([]);
  });

  test("Tetragon's rename writes both of its paths, and a link only the new one", async () => {
    const names = (...paths: string[]) => paths.flatMap((string_arg) => [{ int_arg: -100 }, { string_arg }]);
    const text = asLines(
      hook("__x64_sys_renameat", names("/job/x", "cron.d/x")),
      hook("__x64_sys_symlinkat", names("/etc/hosts", "/job/hosts")),
      hook("__x64_sys_linkat", names("/job/x", "/etc/x")),
      hook("security_path_symlink", [{ path_arg: { path: "/job" } }, { string_arg: "/etc/hosts" }]),
    );
    expect((await stage(text, { scratch: "/job" })).rows).toEqual([
      "fs_write /job/x info allowed",
      "fs_write /etc/cron.d/x high unblocked",
      "fs_write /job/hosts info allowed",
      "fs_write /etc/x high unblocked",
      "fs_write /job info allowed",
    ]);
  });

  test("our own block, also in a transcript's JSON and behind a log's prefix", async () => {
    const denied = { ts: "", severity: "medium", allowed: false, blocked: true, count: 1 } as const;
    const attempts = [
      { kind: "fs_write", path_or_addr: "/a/<b> (c)" },
      { kind: "dns_query", path_or_addr: "x.test" },
      { kind: "syscall", path_or_addr: "ptrace" },
    ] as const;
    const block = formatViolations(attempts.map((attempt) => ({ ...denied, ...attempt })));
    for (const text of [
      block,
      JSON.stringify({ output: block }),
      block.replace(/^(?=.)/gm, "10:00:00 job | "),
    ])
      expect(await stage(text)).toMatchObject({ format: "violations", events: attempts, bad: [] });
    const quoting = asLines({ kind: "other", path_or_addr: block });
    expect((await stage(quoting)).format).toBe("jsonl");
  });

  test("a profile keeps its counts and times, and says what was not observed", async () => {
    expect(await stage(fixture("assay-profile.yaml"))).toMatchObject({
      events: [
        { count: 4, ts: "2026-01-15T10:01:00.000Z" },
        { count: 2, ts: "2026-01-15T10:00:00.000Z" },
        {},
      ],
      unobserved: ["network"],
    });
  });

  test("a missing time is marked, and an empty file is a quiet run", async () => {
    const { events, parts } = await stage(fixture("goccia.jsonl"));
    expect(new Set(events.map(({ raw_detail }) => raw_detail!.time_source))).toEqual(new Set(["import"]));
    expect(parts).toMatchObject([{ untimed: 6 }]);
    expect(await stage("")).toMatchObject({ format: "goccia", events: [], parts: [{ events: 0 }] });
  });

  test("--home and --scratch give the policy the source's folders", async () => {
    const file = (path_or_addr: string, kind: string) => ({ kind, path_or_addr });
    const text = asLines(
      file("/srv/ci/.ssh/id", "fs_read"),
      file("/srv/job/out", "fs_write"),
      file("/root/.ssh/id", "fs_read"),
    );
    const severities = async (options = {}) =>
      (await stage(text, options)).events.map(({ severity }) => severity);
    expect(await severities()).toEqual(["medium", "medium", "critical"]);
    expect(await severities({ home: "/srv/ci", scratch: "/srv/job" })).toEqual([
      "critical",
      "info",
      "critical",
    ]);
  });

  test("secrets are redacted at any depth", async () => {
    const process = { binary: "/usr/bin/curl", arguments: "-u me:hunter2 https://x.test/?token=hunter2" };
    const more = {
      process: { ...process, environment_variables: [{ Key: "DB_PASSWORD", Value: "hunter2" }] },
      ancestors: [process],
      extra: { api_key: "hunter2", argv: ["x", "--password", "hunter2"] },
      headers: { Authorization: "Basic hunter2", Cookie: ["s=hunter2"], "X-Api-Key": ["hunter2"] },
      env: [{ Name: "DB_PASSWORD", Value: "hunter2" }],
      shapes: { password: 86753091, secret: { value: "hunter2" }, to: "me:hunter2@x.test:443" },
      kept: { process_credentials: { uid: 4711 }, image: "python:3.12@sha256:ab" },
    };
    const bytes_arg = Buffer.from("password=hunter2").toString("base64");
    const text = JSON.stringify((await stage(asLines(hook("sys_write", [{ bytes_arg }], more)))).events);
    expect(text).not.toMatch(new RegExp(`hunter2|86753091|${bytes_arg}`));
    expect(text).toContain('{"image":"python:3.12@sha256:ab","process_credentials":{"uid":4711}}');
    expect(text).toContain('["/usr/bin/curl","-u","me:[redacted]","https://x.test/?token=[redacted]"]');
  });
});

describe("Falco's stock alerts", () => {
  const alert = (rule: string, call: string, fields: object) =>
    asLines({ rule, priority: "Warning", output_fields: { "evt.type": call, ...fields } });
  const file = { "fd.name": "/srv/a" };
  const socket = { "fd.name": "192.0.2.1:40000->192.0.2.9:4444" };
  const inbound = { ...socket, "fd.lport": 4444, "fd.rport": 40000 };
  const symlink = { "evt.arg.target": "/etc/shadow", "evt.arg.linkpath": "/srv/l" };
  test.each([
    ["Clear Log Activities", "openat", file, ["fs_write /srv/a truncate"]],
    ["WRITE BELOW ETC", "OPENAT2", file, ["fs_write /srv/a write"]],
    ["Read sensitive file untrusted", "open", file, ["fs_read /srv/a read"]],
    ["Write below etc", "open", { ...file, "evt.arg.flags": "O_RDONLY" }, ["fs_read /srv/a read"]],
    ["Privileged Container Device Access", "openat", file, ["other /srv/a access"]],
    ["Our own rule", "openat", { ...file, "evt.is_open_write": true }, ["fs_write /srv/a write"]],
    ["Create Symlink Over Sensitive Files", "symlinkat", symlink, ["fs_write /srv/l symlink"]],
    [
      "Create Hardlink Over Sensitive Files",
      "linkat",
      { "evt.arg.oldpath": "/etc/shadow", "evt.arg.newpath": "l(/srv/l)" },
      ["fs_write /srv/l link"],
    ],
    [
      "Modify binary dirs",
      "renameat2",
      { "fd.name": null, "evt.args": "res=0 olddirfd=-100(AT_FDCWD) oldpath=/bin/a b newpath=c(/bin/c) " },
      ["fs_write /bin/a b rename", "fs_write /bin/c rename"],
    ],
    [
      "Delete or rename shell history",
      "unlinkat",
      { "fd.name": "<NA>", "evt.arg.name": "/srv/.bash_history", "evt.arg.path": null },
      ["fs_write /srv/.bash_history remove"],
    ],
    ["Mkdir binary dirs", "mkdir", { "evt.arg.path": "/bin/d" }, ["fs_write /bin/d mkdir"]],
    ["Set Setuid or Setgid bit", "fchmod", { "evt.arg.fd": "<f>/srv/a" }, ["fs_write /srv/a metadata"]],
    ["Redirect STDOUT/STDIN", "dup2", socket, ["net_connect 192.0.2.9:4444"]],
    ["Redirect STDOUT/STDIN", "dup3", inbound, ["net_listen 192.0.2.9:4444"]],
    ["Unexpected inbound connection source", "accept4", socket, ["net_listen 192.0.2.9:4444"]],
    ["Our own rule", "connect", { "fd.name": "ff01->ff02 /run/a.sock" }, ["net_connect /run/a.sock"]],
    ["PTRACE attached to process", "ptrace", {}, ["other PTRACE attached to process"]],
  ])("%s, on %s", async (rule, call, fields, expected) => {
    const { events } = await stage(alert(rule, call, fields));
    const said = events.map(({ kind, path_or_addr, raw_detail }) => [kind, path_or_addr, raw_detail!.op]);
    expect(said.map((words) => words.join(" ").trim())).toEqual(expected);
  });

  test("a link keeps what it points at, and an open with no direction says so", async () => {
    const { events } = await stage(`${alert("r", "symlink", symlink)}\n${alert("r", "open", file)}`);
    expect(events[0]!.raw_detail!.link_target).toBe("/etc/shadow");
    expect(describeEvent(events[1]!)).toContain("does not say whether /srv/a was read or written");
  });
});

describe("what a call did", () => {
  const unix = (path: string) => [{ sock_arg: { family: "AF_UNIX" } }, { sockaddrun_arg: { path } }];
  const link = [{ path_arg: { path: "/usr/lib/l" } }];
  test.each([
    ["security_socket_connect", unix("/run/a.sock"), "net_connect /run/a.sock medium unblocked"],
    ["security_socket_connect", unix("a.sock"), "net_connect /etc/a.sock medium unblocked"],
    ["security_socket_connect", unix("@bus"), "net_connect @bus medium unblocked"],
    ["security_socket_bind", unix("/run/a.sock"), "net_listen /run/a.sock info allowed"],
    ["security_inode_follow_link", link, "fs_read /usr/lib/l info allowed"],
    ["vfs_get_link", link, "fs_read /usr/lib/l info allowed"],
    ["do_readlinkat", link, "fs_read /usr/lib/l info allowed"],
    ["netlink_getsockbyfilp", link, "fs_read /usr/lib/l info allowed"],
    ["security_path_link", [{ path_arg: { path: "/etc/l" } }], "fs_write /etc/l high unblocked"],
    ["__x64_sys_pwrite64", [{ path_arg: { path: "/etc/l" } }], "fs_write /etc/l high unblocked"],
  ])("Tetragon's %s %#", async (call, args, row) => {
    expect((await stage(asLines(hook(call, args)))).rows).toEqual([row]);
  });

  test("a resolver's route probe is allowed, but TCP or data to port 0 is judged", async () => {
    const line = (kind: string, value: string) => ({ schema: "assay.runner.kernel_event.v0", kind, value });
    const assay = asLines(
      line("connect", "192.0.2.1:0"),
      line("connect", "[2001:db8::1]:0"),
      line("connect", "192.0.2.1:80"),
      line("sendto", "192.0.2.1:0"),
      line("connect_blocked", "192.0.2.1:0"),
    );
    expect((await stage(assay)).rows).toEqual([
      "net_connect 192.0.2.1:0 info allowed",
      "net_connect [2001:db8::1]:0 info allowed",
      "net_connect 192.0.2.1:80 medium unblocked",
      "net_connect 192.0.2.1:0 medium unblocked",
      "net_connect 192.0.2.1:0 low blocked",
    ]);
    const to = [{ sock_arg: { daddr: "192.0.2.1" } }];
    const hooks = ["ip4_datagram_connect", "tcp_connect", "udp_sendmsg"].map((call) => hook(call, to));
    expect((await stage(asLines(...hooks))).events.map(({ allowed }) => allowed)).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe("archives", () => {
  const kernel = fixture("assay-kernel.jsonl");
  const health = (kernel_layer: string, ringbuf_drops: number) =>
    JSON.stringify({ schema: "assay.runner.observation_health.v0", kernel_layer, ringbuf_drops }, null, 2);
  async function tar(files: Record<string, string>): Promise<Buffer> {
    const entries = Object.entries(files).map(([name, body]) => ({
      header: { name, size: Buffer.byteLength(body) },
      body,
    }));
    return Buffer.from(await packTar(entries));
  }

  test("Assay's is the same import as its kernel layer", async () => {
    const { digest, rows } = await stage(kernel);
    for (const folder of ["", "./run/"]) {
      const archive = await tar({
        [`${folder}manifest.json`]: `{"padding": "${"x".repeat(2 ** 21)}"}`,
        [`${folder}observation-health.json`]: health("complete", 0),
        [`${folder}layers/kernel.ndjson`]: kernel,
        [`${folder}layers/policy.ndjson`]: "",
        [`${folder}layers/sdk.ndjson`]: '{"schema": "assay.runner.sdk_event.v0"}',
      });
      expect(await stage(archive)).toMatchObject({ format: "assay", digest, rows, bad: [] });
      expect(await stage(gzipSync(archive), {}, 7)).toMatchObject({ digest, bad: [] });
    }
  });

  test("a capture with gaps is no quiet run", async () => {
    const files = { "layers/kernel.ndjson": "", "observation-health.json": health("absent", 0) };
    expect((await stage(await tar(files))).rows).toEqual(["degradation kernel_layer low allowed"]);
  });

  test("any other tar archive, or a damaged one, is refused", async () => {
    await expect(stage(await tar({ "a.jsonl": TETRAGON }))).rejects.toThrow(/is a tar archive/);
    const two = await tar({ "a/layers/kernel.ndjson": kernel, "b/layers/kernel.ndjson": kernel });
    await expect(stage(two)).rejects.toThrow(/several of Assay's runs/);
    const whole = await tar({ "layers/kernel.ndjson": kernel, "events.ndjson": kernel });
    for (const length of [600, whole.length - 1600, whole.length - 1024])
      await expect(stage(whole.subarray(0, length))).rejects.toThrow(/tar archive is damaged or cut short/);
    await expect(stage(gzipSync(whole).subarray(0, -9))).rejects.toThrow(/gzip data is damaged/);
    await expect(stage(whole, { format: "falco" })).rejects.toThrow(/assay, not falco/);
    await expect(stage(whole, { limits: { bytes: 1024, events: 9 } }, 512)).rejects.toThrow(/limit of 1024/);
  });

  test.each([
    ["zip", "PK\x03\x04"],
    ["7z", "7z\xbc\xaf\x27\x1c"],
    ["ar", "!<arch>\n"],
    ["cpio", `070701${"0".repeat(104)}`],
    ["xz", "\xfd7zXZ\0"],
    ["zstd", "\x28\xb5\x2f\xfd"],
    ["bzip2", "BZh91AY&SY"],
  ])("%s is refused by name, even with a log showing through", async (name, mark) => {
    const content = Buffer.from(`${mark}\n${TETRAGON}`, "latin1");
    for (const each of [content, gzipSync(content)])
      await expect(stage(each)).rejects.toThrow(new RegExp(`^The file is .* ${name}\\b`));
  });
});

describe("however it was saved, a file is the same import", () => {
  const utf16 = Buffer.from(`\uFEFF${TETRAGON}`, "utf16le");
  const pretty = (indent: number) => RECORDS.map((record) => JSON.stringify(record, null, indent)).join("");
  test.each(
    Object.entries({
      "a BOM, CRLF and blank lines": `\uFEFF\r\n${LINES.join("\r\n\r\n")}`,
      "CR alone": LINES.join("\r"),
      "UTF-16LE": utf16,
      "UTF-16BE in gzip": gzipSync(Buffer.from(utf16).swap16()),
      "joined gzip files": Buffer.concat(LINES.map((line) => gzipSync(`${line}\n`))),
      "pretty-printed": pretty(3),
      "pretty-printed with no indent": pretty(1).replace(/^ +/gm, ""),
      "an array": JSON.stringify(RECORDS),
      "a pretty array": JSON.stringify(RECORDS, null, "\t"),
      "keys in another order": asLines(
        ...RECORDS.map((one) => Object.fromEntries(Object.entries(one).reverse())),
      ),
      "epoch times": asLines(...RECORDS.map((one) => ({ ...one, time: Date.parse(one.time) }))),
    }),
  )("%s", async (_, content) => {
    const { digest, events } = await stage(TETRAGON);
    for (const chunkSize of [1, 2 ** 16])
      expect(await stage(content, {}, chunkSize)).toMatchObject({ digest, events, bad: [] });
  });

  test.each(["goccia.jsonl", "assay-kernel.jsonl"])("a kind's case and spaces in %s", async (name) => {
    const loud = fixture(name).replace(/(?<="kind":")[^"]+/g, (kind) => ` ${kind.toUpperCase()} `);
    expect((await stage(loud)).rows).toEqual((await stage(fixture(name))).rows);
  });

  test.each([
    "2026-01-15T10:00:00Z",
    "2026-01-15 10:00:00",
    "2026-01-15T12:00:00.000000000+02:00",
    "2026-01-15 05:00:00,000 -0500",
    "2026-01-15 10:00:00 +0000 UTC",
    "2026/01/15 10:00",
    "20260115T100000Z",
    "Thu, 15 Jan 2026 10:00:00 GMT",
    "January 15, 2026 10:00 AM",
    "15.01.2026 10:00:00",
    "1/15/2026 10:00:00",
    1768471200,
    "1768471200000",
    "1768471200000000000",
  ])("the time %s", (time) => expect(timeOf({ time }, "time")).toBe("2026-01-15T10:00:00.000Z"));

  test.each(["01/02/2026 10:00", "2026-02-30T10:00:00Z", "2026-01-15 10:00 CST", "soon", -1, Infinity, {}])(
    "the time %s is not guessed at",
    (time) => expect(() => timeOf({ time }, "time")).toThrow(/must be a time|could be the month/),
  );
});

describe("bad input", () => {
  test("a record cut at any point costs only its own line", async () => {
    const whole = LINES[4]!;
    for (let length = 1; length < whole.length; length++) {
      const { events, bad } = await stage(
        [LINES[0], whole.slice(0, length), LINES[1], LINES[2]].join("\r\n"),
      );
      expect([events.length, bad]).toEqual([3, ["2: This record is cut short."]]);
    }
  });

  test("each bad line is named, and the rest loads", async () => {
    const lines = [
      "[INFO] starting",
      LINES[0],
      '{"a": nope}',
      asLines({ ...RECORDS[1], time: "token=hunter2" }),
      fixture("falco.jsonl").split("\n")[0],
      `{"a":${"[".repeat(1000)}${"]".repeat(1000)}}`,
      `{"a":"${"x".repeat(5 * 2 ** 20)}"}`,
      JSON.stringify(RECORDS[1], null, 2).split("\n").slice(0, 3).join("\n"),
      LINES[2],
    ];
    const { events, bad } = await stage(lines.join("\n"));
    expect(events).toHaveLength(2);
    expect(bad).toEqual([
      "1: This line is not a JSON object.",
      "3: This record is not valid JSON.",
      '4: "time" must be a time such as 2027-01-05T10:00:00Z, not "token=[redacted]".',
      "5: This record is in the format falco, not tetragon.",
      "6: This record is nested deeper than 200 levels.",
      "7: This record is longer than 4 MB.",
      "8: This record is cut short.",
    ]);
    const profile = await stage(fixture("assay-profile.yaml").replace("hits_total: 4", "hits_total: many"));
    expect(profile.bad).toEqual([expect.stringMatching(/^7: Entry "~\/.ssh\/config": "hits_total" must be/)]);
  });

  test("an array or a quoted block that is cut short says so, and keeps what it has", async () => {
    const koda = fixture("koda.json").split("\n");
    expect(await stage(koda.slice(0, 3).join("\n"))).toMatchObject({
      events: [{}, {}],
      bad: ["3: The array is never closed, so it may be cut short."],
    });
    expect(await stage("[ ]\n")).toMatchObject({ format: "koda", events: [], bad: [] });
    const cut = { output: "<sandbox_violations>\ndeny file-read* /root/.ssh/id\n", more: "text" };
    expect(await stage(asLines({ output: "" }, cut, { output: "deny file-read* /a" }))).toMatchObject({
      rows: ["fs_read /root/.ssh/id critical blocked"],
      bad: ["2: This block is never closed, so it may be cut short."],
    });
  });

  const profileWith = (more: string) => `run_ids: []\nentries: {}\n${more}`;
  test.each([
    ["a,b\n1,2\n", {}, /no known format.*jsonl, goccia, koda, violations, assay, tetragon, falco/],
    ['{"hello": 1}', {}, /no known format/],
    [Buffer.alloc(4096), {}, /no known format/],
    ["[".repeat(1e6) + "]".repeat(1e6), {}, /Line 1: This array is nested deeper than 200 levels/],
    ["[\n".repeat(1e6) + "]\n".repeat(1e6), { format: "koda" }, /Line 201: This array is nested deeper/],
    ["[".repeat(201) + LINES[0] + "]".repeat(201), {}, /nested deeper than 200 levels/],
    ["[[], []]", {}, /no known format/],
    ["],", {}, /no known format/],
    ["[\n", {}, /Line 1: The array is never closed/],
    [TETRAGON, { format: "falco" }, /No record is in the format falco. Line 1: .* tetragon, not falco/],
    [
      '{"rule": "r", "priority": "Loud"}',
      {},
      /No event could be read as falco. Line 1: "priority" must be one of/,
    ],
    [gzipSync(TETRAGON).subarray(0, 200), {}, /gzip data is damaged or cut short/],
    [gzipSync(" ".repeat(2 ** 20)), { limits: { bytes: 2 ** 18, events: 9 } }, /once it is unzipped/],
    [TETRAGON, { limits: { bytes: 2 ** 18, events: 5 } }, /limit of 5 events/],
    [profileWith("a: &a [1]\nb: [*a, *a]"), {}, /aliases/],
    [profileWith("entries: {}"), {}, /Line 3 is not valid YAML: it repeats a key/],
    [profileWith("a: {{{b}}}"), {}, /Line 3 has a key that is not text/],
    [profileWith(`a: ${"[".repeat(20_000)}`), {}, /nested too deeply|not valid YAML/],
    [profileWith("# filler\n".repeat(150_000)), {}, /1 MB at most/],
  ] as const)("refusal %#", (content, options, message) =>
    expect(stage(content, options)).rejects.toThrow(message),
  );

  // Each of these would outlast the test's time limit if it took quadratic time.
  const MANY = 500_000;
  const foreignName = Array.from({ length: MANY * 2 }, (_, at) =>
    String.fromCharCode(0x4e00 + (at % 20_000)),
  );
  const commands = Array.from({ length: 60_000 }, (_, at) => [`proc.args${at}`, `token=a${at}`]);
  test.each(
    Object.entries({
      "a hook's name": hook(`__${"_sys_".repeat(MANY)}!`, []),
      "an action": hook("x", [], { action: `${"_NOTIFY".repeat(MANY)}!` }),
      "a target of credentials": { kind: "net_connect", path_or_addr: `${"a@".repeat(MANY)}:x` },
      "a URL's host": { kind: "network_outbound", at: 1, target: `http://${foreignName.join("")}/` },
      "a host": { kind: "dns_query", path_or_addr: foreignName.join("") },
      "a path of repositories": { kind: "fs_write", path_or_addr: `/job${"/.git/modules".repeat(MANY / 2)}` },
      "an alert's commands": {
        rule: "r",
        priority: "Error",
        output: "token=".repeat(150_000),
        output_fields: Object.fromEntries(commands),
      },
    }),
  )("the reader does not hang on %s", async (_, record) => {
    const { events, bad } = await stage(asLines(record), { scratch: "/job" });
    expect([events.length, bad]).toEqual([1, []]);
  });

  test("a huge record is cut down, and endless hosts share a run", async () => {
    const [event] = (await stage(asLines(hook("x", [], { list: Array(1e6).fill(0) })))).events;
    expect(JSON.stringify(event).length).toBeLessThan(2 ** 18);
    expect(event!.raw_detail!.program).toBe("/bin/x");
    const hosts = Array.from({ length: MAX_PARTS + 4 }, (_, host) => ({
      kind: "other",
      path_or_addr: "",
      host: `h${host}`,
    }));
    const { parts } = await stage(JSON.stringify(hosts));
    expect([parts.length, parts.at(-1)!.events]).toEqual([MAX_PARTS, 5]);
  });
});
