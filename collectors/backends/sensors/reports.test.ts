import { expect, test } from "vitest";
import { parseLine, ReportAssembler } from "./reports";

/** The lines for some text, as the program sends them: whole words, with whatever follows the text in memory. */
function pieces(tag: string, text: string, size: number, tid = 7) {
  const bytes = Buffer.from(text, "latin1");
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) => {
    const chunk = Buffer.alloc(size, "/");
    bytes.copy(chunk, 0, index * size);
    const words = Array.from({ length: size / 8 }, (_, word) => chunk.readBigUInt64LE(word * 8).toString(16));
    return `${tag} 1 ${tid} ${bytes.length - index * size} ${words.join(" ")}`;
  });
}

function path(slot: number, text: string, dentry = 99, tid = 7, folder = "0 0") {
  const names = text
    .split("/")
    .filter(Boolean)
    .reverse()
    .flatMap((name) => pieces("name", name, 40, tid));
  return [...names, `path 1 ${tid} ${slot} ${names.length} ${dentry} ${folder}`];
}

function reportsOf(lines: string[]) {
  const assembler = new ReportAssembler();
  return lines.flatMap((line) => assembler.take(parseLine(line)) ?? []);
}

test.each(["/", "/a", `/${"x".repeat(40)}/${"y".repeat(41)}/${"z".repeat(255)}`, '/a b/"c"\n'])(
  "the path %j is put together again",
  (text) =>
    expect(reportsOf([...path(0, text), "change 1 7 5 7 mkdir 99"])).toEqual([
      { type: "change", op: "mkdir", path: text, job: "5", pid: 7 },
    ]),
);

test("threads' pieces are kept apart, also from the end of a handshake that interrupts one", () => {
  const [one, other] = [path(0, "/a/b"), path(0, "/c/d", 98, 8)];
  const lines = [one[0], other[0], "dialled 1 7 5 0 123 1", one[1], ...other.slice(1), one[2]];
  expect(reportsOf([...lines, "change 1 8 5 7 remove 98", "change 1 7 5 7 create 99"])).toMatchObject([
    { type: "dialled", socket: "123", succeeded: true },
    { op: "remove", path: "/c/d" },
    { op: "create", path: "/a/b" },
  ]);
});

test("a path that lost a piece is never taken for a shorter one", () => {
  expect(
    reportsOf([...path(0, "/job/etc/passwd").toSpliced(2, 1), "change 1 7 5 7 create 99"]),
  ).toMatchObject([{ type: "unreadable" }]);
});

test.each(["", "/a", `/a/${"x".repeat(41)}`])("the folder %j is sent once for several changes", (folder) => {
  const name = "n".repeat(90);
  const lines = [
    ...[...path(0, `${folder}/${name}`, 99, 7, "31 0"), "change 1 7 5 7 create 99"],
    ...[...path(0, `/${name}.bak`, 98, 7, "31 1"), "change 1 7 5 7 remove 98"],
  ];
  expect(reportsOf(lines)).toMatchObject([{ path: `${folder}/${name}` }, { path: `${folder}/${name}.bak` }]);
});

test("one thread cannot say where another's folder is", () => {
  const lines = [
    ...[...path(0, "/work/a", 99, 7, "31 0"), "change 1 7 5 7 create 99"],
    ...[...path(0, "/etc/a", 98, 8, "31 0"), "change 1 8 6 8 create 98"],
    ...[...path(0, "/b", 97, 7, "31 1"), "change 1 7 5 7 create 97"],
  ];
  expect(reportsOf(lines).at(-1)).toMatchObject({ path: "/work/b" });
});

test("a change in a folder whose lines were dropped is not put in the folder before it", () => {
  const lines = [
    ...[...path(0, "/tmp/a", 99, 7, "31 0"), "change 1 7 5 7 create 99"],
    ...[...path(0, "/passwd", 98, 7, "32 1"), "change 1 7 5 7 remove 98"],
  ];
  expect(reportsOf(lines)).toMatchObject([{ path: "/tmp/a" }, { type: "unreadable" }]);
});

test("a change with no path of its own is not given that of a refused one before it", () => {
  expect(reportsOf([...path(0, "/etc/passwd"), "change 1 7 5 7 create 100"])).toEqual([]);
});

test("a command line keeps its empty and long arguments", () => {
  const argv = ["sh", "", "x".repeat(300)];
  const lines = [
    ...pieces("argv", `${argv.join("\0")}\0`, 128),
    ...path(0, "/usr/bin/dash"),
    "exec 1 7 5 7 ./a b",
  ];
  expect(reportsOf(lines)).toMatchObject([{ program: "/usr/bin/dash", argv, requested: "./a b" }]);
});

test("an open has the device number that stat gives", () => {
  const inKernel = 259 * 2 ** 20 + 300;
  expect(reportsOf([`open 1 7 5 7 2 33188 ${inKernel} 42 /a b`])).toMatchObject([
    { path: "/a b", inode: "1114924:42", isWrite: true, isFolder: false },
  ]);
});
