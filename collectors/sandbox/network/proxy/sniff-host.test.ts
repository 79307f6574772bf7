import fc from "fast-check";
import { expect, test } from "vitest";
import { clientHello, inRecordsOf } from "@/tests/support/client-hello";
import { MAX_SNIFFED_BYTES, sniffHost } from "./sniff-host";

test.for([1, 7, 16_384])("a ClientHello in records of %i bytes is read once it is whole", async (size) => {
  const hello = inRecordsOf(size, await clientHello("Good.Test."));
  for (let length = 1; length < hello.length; length++) {
    expect(sniffHost(hello.subarray(0, length))).toBeUndefined();
  }
  expect(sniffHost(hello)).toEqual({ protocol: "tls", names: ["good.test"] });
});

test("a ClientHello may have no name, but may not hide one", async () => {
  expect(sniffHost(await clientHello())).toEqual({ protocol: "tls", names: [] });
  const hello = await clientHello("bad.test");
  const afterAlert = Buffer.concat([Buffer.of(21, 3, 1, 0, 2, 1, 90), hello]);
  expect(sniffHost(afterAlert)).toEqual({ protocol: "tls", names: undefined });
  expect(sniffHost(Buffer.from(hello).fill(0, 1, 3))?.names).toEqual(["bad.test"]);
});

test("no damage to a ClientHello makes the reader throw", async () => {
  const hello = await clientHello("good.test");
  fc.assert(
    fc.property(fc.nat(hello.length - 1), fc.nat(255), (at, byte) => {
      expect(() => sniffHost(Buffer.from(hello).fill(byte, at, at + 1))).not.toThrow();
    }),
  );
});

test.for([
  ["GET / HTTP/1.1\r\nHost: A.test:8080\r\n\r\n", ["a.test"]],
  ["\r\nBREW / HTTP/1.1\nhost:a.test\nHost : b.test\n\n", ["a.test", "b.test"]],
  ["GET http://b.test/x HTTP/1.1\r\nHost: a.test\r\n\r\n", ["b.test", "a.test"]],
  ["GET / HTTP/1.0\r\n\r\nHost: body.test\r\n", []],
  ["SSH-2.0-OpenSSH", []],
  ["GET key\r\n", []],
  ["\0\0\0\b\x04\xd2\x16/", []],
  ["\x16\x01\0\x01\x8d\xa2\x0a\0", []],
] as const)("%j names %j", ([text, names]) => {
  expect(sniffHost(Buffer.from(text, "latin1"))?.names).toEqual(names);
});

test("a request is waited for, up to a limit", () => {
  const start = "GET / HTTP/1.1\r\nX: ";
  for (const text of ["GE", "GET /a", start]) expect(sniffHost(Buffer.from(text))).toBeUndefined();
  expect(sniffHost(Buffer.from(start.padEnd(MAX_SNIFFED_BYTES, "x")))).toEqual({ protocol: "http" });
});
