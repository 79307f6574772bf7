import { describe, expect, test } from "vitest";
import type { Attempt } from "../attempt";
import { plainContext } from "../context";
import { Evaluator } from "../engine/evaluator";
import type { Allowance, AllowanceKind } from "../exception";
import { resolvePolicy } from "../resolve";
import { narrowestAllowance, withAllowance } from "./allowance";
import { openingsOf } from "./openings";
import { isBroader, normalAllowance } from "./values";

const context = {
  ...plainContext("/srv/people/u", "/srv/people/u/work"),
  hidden: ["/srv/people/u/.config/sandbox-audit"],
  console: { host: "console.test", port: 443 },
};
const policy = resolvePolicy({ version: 1, network: { allowed_domains: ["mirror.test"] } });
const evaluator = new Evaluator(policy, context);

const read = (path: string): Attempt => ({ kind: "fs_read", op: "read", path, exists: true });
const write = (path: string): Attempt => ({ kind: "fs_write", op: "write", path, exists: true });
const connect = (to: { host?: string; address?: string }, port: number): Attempt => ({
  kind: "net_connect",
  protocol: "tcp",
  port,
  ...to,
});
const socket = (path: string): Attempt => ({
  kind: "net_connect",
  protocol: "unix",
  path,
  listener: "other",
});
const allowance = (text: string): Allowance => ({
  kind: text.slice(0, text.indexOf(" ")) as AllowanceKind,
  target: text.slice(text.indexOf(" ") + 1),
});

describe("the narrowest allowance", () => {
  test.each<[string, Attempt, Attempt]>([
    ["read ~/.ssh/id", read("/srv/people/u/.ssh/id"), read("/srv/people/u/.ssh/id2")],
    ["read /run/secrets/a b", read("/run/secrets/a b"), write("/run/secrets/a b")],
    ["write ./.envrc", write("/srv/people/u/work/.envrc"), write("/srv/people/u/work/sub/.envrc")],
    ["write /etc/app.conf", write("/etc/app.conf"), write("/etc/passwd")],
    ["host paste.rs", connect({ host: "paste.rs" }, 443), connect({ host: "a.paste.rs" }, 443)],
    ["host paste.rs", { kind: "dns_query", host: "Paste.RS." }, connect({ host: "paste.rs" }, 22)],
    ["host db.test:5432", connect({ host: "db.test" }, 5432), connect({ host: "db.test" }, 443)],
    [
      "address 10.0.0.5:443",
      connect({ host: "mirror.test", address: "10.0.0.5" }, 443),
      connect({ address: "10.0.0.5" }, 22),
    ],
    ["address [fd00::5]:80", connect({ address: "fd00::5" }, 80), connect({ address: "fd00::6" }, 80)],
    ["unix_socket ~/agent.sock", socket("/srv/people/u/agent.sock"), socket("/run/other.sock")],
    [
      "listener 10.0.0.2:80",
      { kind: "net_listen", address: "10.0.0.2", port: 80 },
      { kind: "net_listen", address: "10.0.0.2", port: 81 },
    ],
    [
      "program /usr/bin/sudo",
      { kind: "process_exec", path: "/usr/bin/sudo" },
      { kind: "process_exec", path: "/opt/sudo" },
    ],
    [
      "read ~/.aws/tool",
      { kind: "process_exec", path: "/srv/people/u/.aws/tool" },
      read("/srv/people/u/.aws"),
    ],
    ["fanout 2048", { kind: "process_fanout", value: 31 }, { kind: "process_fanout", value: 2049 }],
    ["depth 256", { kind: "process_depth", value: 5 }, { kind: "process_depth", value: 257 }],
  ])("%s lets its attempt pass, and not the next one", (expected, attempt, neighbour) => {
    expect(evaluator.judge(attempt).allowed).toBe(false);
    expect(narrowestAllowance(attempt, evaluator)).toEqual(allowance(expected));
    const excepted = withAllowance(evaluator, allowance(expected));
    expect([excepted.judge(attempt).allowed, excepted.judge(neighbour).allowed]).toEqual([true, false]);
  });

  test.each<[RegExp, Attempt]>([
    [/guards the collector/, read("/srv/people/u/.config/sandbox-audit/token")],
    [/guards the collector/, connect({ host: "console.test" }, 443)],
    [/system call/, { kind: "syscall", intent: "forbidden" }],
    [/wildcard/, read("/srv/people/u/.ssh/*")],
    [/variable/, read("/srv/people/u/.ssh/$KEY")],
    [/backslash/, read("/srv/people/u/.ssh/\\xff")],
    [/hidden character/, read("/srv/people/u/.ssh/a\u202eb")],
    [/redacted/, read("/srv/people/u/.ssh/[redacted]")],
    [/whole home/, write("/srv/people/u")],
    [/not a domain name/, { kind: "dns_query", host: "a b" }],
    [/No single exception.*other_programs_files/, { ...read("/dev/shm/x"), foreign: true } as Attempt],
  ])("there is none: %s", (reason, attempt) => {
    expect(narrowestAllowance(attempt, evaluator)).toEqual({ refusal: expect.stringMatching(reason) });
  });
});

describe("a proposed allowance", () => {
  test.each([
    ["read ~//.ssh/./id/", "~/.ssh/id"],
    ["host Bücher.Test.:0443", "xn--bcher-kva.test:443"],
    ["address [FD00:0::5]:80", "[fd00::5]:80"],
    ["fanout +64", "64"],
  ])("%s is stored as %s", (written, target) => {
    expect(normalAllowance(allowance(written), context)).toMatchObject({ target });
  });

  test.each([
    ...["/", "//", "/./"].map((path) => [`read ${path}`, "every file"]),
    ...["~", "~/.", "/home", "/home/v/", "/root", "/srv", "/srv/people/u"].map((path) => [
      `write ${path}`,
      "whole home",
    ]),
    ["write /srv/people/v", "whole home"],
    ["read /dev", "every device"],
    ["write /dev/", "every device"],
    ["read /proc", "every process"],
    ["write //proc/.", "every process"],
    ["read ~/.ssh/..", ".."],
    ["read .ssh", "must start with"],
    ["read ", "empty"],
    ["read /a\0", "hidden character"],
    ["host *.example.org", "one exact name"],
    ["host a.test:0", "port from 1"],
    ["host 10.0.0.1:80", "is an address"],
    ["address 0.0.0.0/0", "every address"],
    ["address [::/0]:443", "every address"],
    ["depth many", "whole number"],
  ])("%j is refused", (written, reason) => {
    expect(normalAllowance(allowance(written), context)).toEqual({
      refusal: expect.stringContaining(reason),
    });
  });

  test("the scratch folder is refused when it holds the home", () => {
    const folders = { home: "/build/home", scratch: "/build" };
    expect(normalAllowance(allowance("read ."), folders)).toHaveProperty("refusal");
    expect(normalAllowance(allowance("read ."), context)).toEqual(allowance("read ."));
  });

  test.each([
    ["read ~/.ssh", "read ~/.ssh/id", true],
    ["read /srv/people/u/.ssh/id", "read ~/.ssh/id", false],
    ["write ~/.ssh/id", "read ~/.ssh/id", true],
    ["host a.test:443", "host a.test", false],
    ["address 10.0.0.5", "address 10.0.0.5:443", true],
    ["program sudo", "program /usr/bin/sudo", true],
    ["fanout 100", "fanout 31", true],
  ])("%s is broader than %s: %s", (proposed, narrowest, expected) => {
    expect(isBroader(allowance(proposed), allowance(narrowest), context)).toBe(expected);
  });

  test.each([
    ["read ~/.docker", ["critical ~/.docker/config.json"]],
    ["write /etc/app.conf", ["high /etc/app.conf"]],
    ["write ./.git/hooks", ["high ./.git/hooks"]],
    ["read /etc/app.conf", []],
    ["write /opt/cache", ["high /opt/cache/.git/hooks"]],
    ["write ./sub", ["high ./sub/.git/hooks"]],
    ["write ./sub/.git", ["high ./sub/.git"]],
    ["write ./.git/modules/a", ["high ./.git/modules/a/hooks"]],
    ["read ./sub", []],
    ["read /dev/nbd0", ["critical /dev/nbd0"]],
    ["read /dev/nvidia0", []],
    ["write /proc/sys", ["critical /proc/sys", "high /proc/sys/.git/hooks"]],
    ["write /usr", ["high /usr", "high /usr/.git/hooks"]],
    [
      "write /home/bob/.ssh/authorized_keys",
      ["critical /home/bob/.ssh/authorized_keys", "high /home/bob/.ssh/authorized_keys/.git/hooks"],
    ],
    ["address 169.254.169.0/24", ["critical 169.254.169.254"]],
    ["address 169.254.7.7:8080", ["critical 169.254.7.7"]],
    ["address [64:ff9b::a9fe:a9fe]:80", ["critical 169.254.169.254"]],
    ["address 10.0.0.0/8", []],
    ["address fd00::5", []],
    ["unix_socket /run/docker.sock", ["critical /run/docker.sock"]],
    ["unix_socket @/tmp/.X11-unix/X0", ["critical @/tmp/.X11-unix/X0"]],
    ["unix_socket /run/app.sock", []],
  ])("%s opens %j", (proposed, expected) => {
    const opened = openingsOf(allowance(proposed), evaluator);
    expect(opened.map(({ severity, target }) => `${severity} ${target}`)).toEqual(expected);
  });

  test.each([
    ["address 128.0.0.0/1", "169.254.169.254", "cloud metadata"],
    ["write /var", "/var/spool", "system folder"],
    ["write ~/.config", "~/.config/autostart", "session"],
    ["write /srv/people/v/.config", "/srv/people/v/.config/systemd", "session"],
  ])("%s says that it opens %s", (proposed, target, effect) => {
    expect(openingsOf(allowance(proposed), evaluator)).toContainEqual(
      expect.objectContaining({ target, effect: expect.stringContaining(effect) }),
    );
  });

  test("a file that the job wrote holds no protected path", () => {
    expect(openingsOf(allowance("write /opt/log"), evaluator, write("/opt/log"))).toEqual([]);
  });
});
