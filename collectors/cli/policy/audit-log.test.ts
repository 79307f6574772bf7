import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLines } from "@/lib/node/system/text-lines";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { readAuditLog } from "./audit-log";

const DECISION = { severity: "info", allowed: true, blocked: false };
const LOG = [
  { seq: 1, kind: "other", path_or_addr: "isolation", raw_detail: { home: "/home/u", scratch: "/job" } },
  { seq: 2, kind: "fs_read", path_or_addr: "/data/café" },
]
  .map((event) => `${JSON.stringify({ ...event, ...DECISION })}\n`)
  .join("");

async function read(content) {
  const file = join(temporaryFolder(), "log.jsonl");
  writeFileSync(file, content);
  const found = [];
  for await (const { run, event } of readAuditLog(file, readLines(file, 2 ** 20)))
    found.push(run?.home ?? event.path_or_addr);
  return found;
}

test.for([
  ["a BOM and CRLF", `\uFEFF${LOG.replaceAll("\n", "\r\n")}`],
  ["blank lines and no last line end", LOG.replace("\n", "\n\n").trim()],
  ["UTF-16", Buffer.from(`\uFEFF${LOG}`, "utf16le")],
])("a log with %s is read", async ([, content]) => {
  expect(await read(content)).toEqual(["/home/u", "/data/café"]);
});

test("joined logs are runs of their own", async () => {
  expect(await read(`${LOG}\uFEFF${LOG.replace("/home/u", "/root")}`)).toEqual([
    "/home/u",
    "/data/café",
    "/root",
    "/data/café",
  ]);
});

test.for([
  [":2: This line is cut short", LOG.slice(0, -9)],
  [':2: "kind" must be one of fs_read', LOG.replace("fs_read", "read")],
  [":3: This line is not an event", `${LOG}[]`],
  [":3: This line is longer than 1 MB", LOG + "x".repeat(2 ** 21)],
  [":2: This line is not UTF-8", Buffer.from(LOG, "latin1")],
  ["has no events", "\n"],
])("a bad log is refused: %s", async ([message, content]) => {
  await expect(read(content)).rejects.toThrow(message);
});
