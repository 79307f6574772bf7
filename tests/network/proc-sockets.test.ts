import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { readOpenFiles } from "@/collectors/linux/proc/open-files";
import { readSockets, readUnixSockets } from "@/collectors/linux/proc/sockets";
import { startProcess, startPython } from "../support/live-process";
import { assertOnlyLoopback } from "../support/namespace";
import { temporaryFolder } from "../support/temporary-folder";

beforeAll(assertOnlyLoopback);

const SS_STATES = { listen: "LISTEN", established: "ESTAB", close: "UNCONN" };
const inodesOf = (pid) => readOpenFiles(pid).flatMap(({ socketInode }) => socketInode ?? []);
const ss = (...args) =>
  execFileSync("ss", ["-Hane", ...args], { encoding: "utf8" })
    .trim()
    .split("\n");
const spelt = ({ address, port }) => `${address.includes(":") ? `[${address}]` : address}:${port || "*"}`;

const INTERNET = `
import socket, sys
host = sys.argv[1]
family = socket.AF_INET6 if ":" in host else socket.AF_INET
listener = socket.create_server((host, 0), family=family)
client = socket.create_connection(listener.getsockname()[:2])
accepted, _ = listener.accept()
bound, connected = (socket.socket(family, socket.SOCK_DGRAM) for _ in "ab")
bound.bind((host, 0))
connected.connect(bound.getsockname())
print(); input()`;

test.for(["127.0.0.2", "::1"])("TCP and UDP sockets on %s read as ss reads them", async (host, { skip }) => {
  skip(host === "::1" && !existsSync("/proc/net/tcp6"), "this kernel has no IPv6");
  const { pid } = await startPython(INTERNET, host);
  const inodes = inodesOf(pid);
  for (const [protocol, count] of [
    ["tcp", 3],
    ["udp", 2],
  ] as const) {
    const ours = readSockets(protocol, pid)
      .filter(({ inode }) => inodes.includes(inode))
      .map(
        ({ inode, state, local, remote }) => `${inode} ${SS_STATES[state]} ${spelt(local)} ${spelt(remote)}`,
      );
    const theirs = ss(`--${protocol}`).flatMap((row) => {
      const [state, , , local, remote] = row.split(/\s+/);
      const inode = Number(/ino:(\d+)/.exec(row)?.[1]);
      return inodes.includes(inode) ? [`${inode} ${state} ${local} ${remote}`] : [];
    });
    expect(ours).toHaveLength(count);
    expect(ours.sort()).toEqual(theirs.sort());
  }
});

test("Unix sockets come with their type and name", async () => {
  const path = join(temporaryFolder(), "a (b)\nc");
  const script = `
import os, socket, sys
named, abstract, unnamed = (socket.socket(socket.AF_UNIX, t) for t in (socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_SEQPACKET))
named.bind(sys.argv[1]); named.listen(); abstract.bind("\\0two words")
print([os.fstat(s.fileno()).st_ino for s in (named, abstract, unnamed)]); input()`;
  const { pid, firstLine } = await startPython(script, path);
  const [named, abstract, unnamed] = JSON.parse(firstLine);
  expect(readUnixSockets(pid)).toEqual(
    expect.arrayContaining([
      { inode: named, type: "stream", listening: true, path },
      { inode: abstract, type: "datagram", listening: false, path: "@two words" },
      { inode: unnamed, type: "seqpacket", listening: false },
    ]),
  );
  expect(inodesOf(pid)).toEqual(expect.arrayContaining([named, abstract, unnamed]));
  expect(ss("--unix").join("\n")).toMatch(new RegExp(`u_dgr .*@two words +${abstract} `));
});

test.each(["two words", "a) R 1 (b", "line\nbreak"])(
  "a process named %j has the socket that ss gives it",
  async (name) => {
    const program = join(temporaryFolder(), name);
    copyFileSync("/bin/bash", program);
    const { pid, nextLine } = startProcess(program, ["-c", "exec 7<>/dev/udp/127.0.0.1/9; echo; read line"]);
    await nextLine();
    const { socketInode } = readOpenFiles(pid).find(({ fd }) => fd === 7)!;
    const { local, remote } = readSockets("udp", pid).find(({ inode }) => inode === socketInode)!;
    const listing = ss("--udp", "--processes", "src", spelt(local)).join(" ");
    for (const part of [spelt(remote), `pid=${pid},fd=7`, `ino:${socketInode} `])
      expect(listing).toContain(part);
  },
);
