import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import type { StoredEvent } from "@/lib/events/stored";
import { EVENT_KINDS } from "@/lib/events/types";
import { CSV_HEADER, csvRows } from "./csv";
import { toOcsf } from "./ocsf";

const RUN = "0b0e7c0e-6c0b-4f5e-9a56-3f1f6f1c2d11";
const stored = (fields: Partial<StoredEvent>): StoredEvent => ({
  ...{ id: 9, analysis_id: "nightly", run_id: RUN, host: "worker.test", mode: "enforce", seq: 7, count: 1 },
  ...{ ts: "2027-01-05T10:00:00.123Z", kind: "fs_read", path_or_addr: "/a/b", severity: "info" },
  ...{ allowed: true, blocked: false, ...fields },
});
const rowOf = (fields): any => parse(CSV_HEADER + csvRows([stored(fields)]), { columns: true })[0];

test.for([
  ['/a,"b"\n/c é', '/a,"b"\n/c é'],
  ["a-b=c", "a-b=c"],
  ...["=1+1", "+1", "-1", "@SUM(1)", "＝1", "  =1", '"=1', "\tx", "\rx"].map((text) => [text, `'${text}`]),
  ["/a;=1+1", "/a;'=1+1"],
  ["/a\n@x\t-y", "/a\n'@x\t'-y"],
])("%j is the cell %j in every column of text", ([text, cell]) => {
  const row = rowOf({ path_or_addr: text, rule: text, host: text, analysis_id: text });
  expect([row.path_or_addr, row.rule, row.host, row.analysis_id]).toEqual([cell, cell, cell, cell]);
});

test("a sentence starts no formula, a detail stays the same JSON, and a cell fits Excel", () => {
  const raw_detail = { message: "=1+1", argv: ["a;=1\n=2"] };
  const row = rowOf({ kind: "other", raw_detail, pid: -1, path_or_addr: "x".repeat(32_768) });
  expect(row).toMatchObject({ summary: "'=1+1.", pid: "-1", allowed: "true", blocked: "false", rule: "" });
  expect(JSON.parse(row.raw_detail)).toEqual(raw_detail);
  expect(row.path_or_addr).toMatch(/^x{32000}… \(cut/);
});

const program = "/usr/bin/cat";

test.for<[Partial<StoredEvent>, number, object]>([
  [{ raw_detail: { program }, pid: 5 }, 100102, { file: { name: "b", path: "/a/b", type_id: 0 } }],
  [{ raw_detail: { program }, pid: 5 }, 100102, { actor: { process: { pid: 5, name: "cat" } } }],
  [{ raw_detail: { op: "list" } }, 100102, { file: { type_id: 2 } }],
  [{ kind: "fs_write" }, 100103, { severity_id: 1, action_id: 1, disposition_id: 1, is_alert: false }],
  [{ kind: "fs_write", raw_detail: { op: "remove" }, allowed: false }, 100104, { disposition_id: 15 }],
  [{ allowed: false, blocked: true, severity: "critical" }, 100102, { action_id: 2, disposition_id: 2 }],
  [{ severity: "critical", count: 3 }, 100102, { severity_id: 5, count: 3, time: 1_799_143_200_123 }],
  [
    { kind: "process_exec", raw_detail: { argv: ["b", "c d"] } },
    100701,
    { process: { cmd_line: "b 'c d'" } },
  ],
  [{ kind: "process_spawn", pid: 6, raw_detail: { ppid: 5 } }, 100701, { actor: { process: { pid: 5 } } }],
  [{ kind: "process_exit", raw_detail: { exit_code: 3 } }, 100702, { exit_code: 3 }],
  [{ kind: "net_connect", path_or_addr: "[::1]:80" }, 400101, { dst_endpoint: { ip: "::1", port: 80 } }],
  [{ kind: "net_connect", path_or_addr: "a.test:443" }, 400101, { dst_endpoint: { hostname: "a.test" } }],
  [{ kind: "net_listen", path_or_addr: "unix:/s" }, 400107, { dst_endpoint: { name: "unix:/s" } }],
  [{ kind: "other", raw_detail: { op: "transfer", bytes_sent: 4 } }, 400106, { traffic: { bytes_out: 4 } }],
  [{ kind: "dns_query", path_or_addr: "a.test" }, 400301, { query: { hostname: "a.test" } }],
  [{ kind: "syscall", rule: "r" }, 200401, { finding_info: { uid: `${RUN}.7`, analytic: { name: "r" } } }],
])("in OCSF, %j is of type %i and has %j", ([fields, type_uid, attributes]) => {
  expect(toOcsf(stored(fields))).toMatchObject({ type_uid, ...attributes });
});

test.for(EVENT_KINDS)("%s has what OCSF requires, whatever its detail holds", (kind) => {
  const raw_detail: any = { program: 1, argv: [{}], op: [], ppid: "x", protocol: null, address: "?" };
  const record = JSON.parse(JSON.stringify(toOcsf(stored({ kind, raw_detail, path_or_addr: "" }))));
  const own = { 1001: "file", 1007: "process", 4001: "dst_endpoint", 4003: "query", 2004: "finding_info" };
  expect(record).toMatchObject({
    category_uid: Math.floor(record.class_uid / 1000),
    type_uid: record.class_uid * 100 + record.activity_id,
    metadata: { version: "1.7.0", product: { name: "Sandbox Audit" } },
    device: { hostname: "worker.test", type_id: 0 },
    actor: { process: { uid: `${RUN}:unknown` } },
    unmapped: { analysis_id: "nightly", raw_detail },
    [own[record.class_uid]]: expect.any(Object),
  });
});
