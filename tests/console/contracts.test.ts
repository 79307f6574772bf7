/** The OpenAPI document against the code, and every route in it against awkward input. */
import { randomUUID } from "node:crypto";
import { Validator } from "@seriousme/openapi-schema-validator";
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import type { ApiDocument, ApiOperation } from "@/lib/console/http/openapi/types";
import { invite, PASSWORD } from "../support/accounts";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, newRun, violation } from "../support/console-data";
import { findPages, findRoutes } from "../support/entry-points";
import { exampleOf, mutationsOf } from "../support/examples";
import { skipPostgres } from "../support/postgres";
import { THOROUGH } from "../support/thorough";
import { startReceiver } from "../support/webhook-receiver";

const AWKWARD = "a\0\ud800'%\\";
const TIMES = [
  "0000-01-01T00:00:00Z",
  "9998-12-31T23:59:59Z",
  "+275760-09-13T00:00:00Z",
  "1970-01-01T00:00:00Z",
];
const NUMBERS = [Number.MAX_SAFE_INTEGER, ...(THOROUGH ? [-1, 0, 0.5, 2 ** 31, 1e308] : [])];
// Random, since an index compresses its entries before it measures them.
const LONG = Array.from({ length: 110 }, () => randomUUID()).join("");
const TEXTS = [AWKWARD, ...(THOROUGH ? [LONG, "", "__proto__", null, [], {}] : [])];
const YAML = "version: 1\n";

function replacementsOf(leaf: unknown) {
  if (typeof leaf === "number") return NUMBERS;
  if (typeof leaf === "boolean" && !THOROUGH) return [];
  return /^\d{4}-\d\d-\d\dT/.test(String(leaf)) ? [...TIMES, AWKWARD] : TEXTS;
}

const { operations } = await findRoutes();
const templateOf = (name: string) => name.replace(/\[+(?:\.\.\.)?(\w+)\]+/g, "{$1}");
const receiver = await startReceiver();
let app: TestConsole;
let document: ApiDocument;

beforeAll(async () => {
  app = await startTestConsole({
    database: skipPostgres ? "embedded" : "postgres",
    env: { SANDBOX_AUDIT_RATE_LIMIT: "0" },
  });
  document = (await app.api("/api/openapi.json", { token: null })).body;
});
afterAll(() => app.stop().finally(receiver.stop));

const documented = () =>
  Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, operation })),
  );
const jsonSchemaIn = (part: any) =>
  document.components.schemas[part?.content?.["application/json"]?.schema.$ref.split("/").pop()];

test("the document is valid OpenAPI 3.1, and has every route with its roles", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone({ ...document }))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  const listed = documented().map(({ method, path, operation }) => [
    `${method} ${path}`,
    operation["x-roles"],
  ]);
  expect(listed.sort()).toEqual(operations.map(({ name, roles }) => [templateOf(name), roles]).sort());
  expect(new Set(documented().map(({ operation }) => operation.operationId)).size).toBe(listed.length);
});

/** Records in the state that the route needs, so that input gets past its checks and reaches the database. */
async function recordsFor(path: string) {
  const call = async (route: string, body?: unknown, method?: string) =>
    (await app.api(`/api/senate/${route}`, { body, method })).body;
  const section = path.split("/senate/")[1]?.split("/")[0] ?? "";
  const policy = `p-${randomUUID()}`;
  const run = newRun({
    home: "/home/u",
    scratch: "/work",
    policy: { name: policy, source: "console", hash: "h", yaml: YAML },
  });
  const denied = {
    ...violation(1, "critical"),
    path_or_addr: "/home/u/.ssh/key",
    rule: "fs_reads.blocked_prefixes",
  };
  await app.api(EVENTS, { body: { run, events: [denied] } });
  const [review] = (await call(`reviews?analysis_id=${run.analysis_id}`)).reviews;
  if (/exceptions|reopen|quarantine/.test(path))
    await call(`reviews/${review.id}/verdict`, { verdict: "benign" });
  const proposal = { review_id: review.id, kind: "read", target: "~/.ssh/key" };
  const webhook = { url: receiver.url, allow_internal: true };
  const makers = {
    webhooks: async () => (await call("webhooks", { ...webhook, name: "spare" })).id,
    analyses: () => run.analysis_id,
    runs: () => run.id,
    reviews: () => review.id,
    users: async () => (await invite(app, "reader")).id,
    tokens: async () => (await call("tokens", { name: "spare", role: "reader" })).id,
    policies: async () => (await call(`policies/${policy}`, { yaml: YAML, base_version: 0 }, "PUT")).name,
    async exceptions() {
      const { id } = await call("exceptions", { ...proposal, reason: "Needed" });
      if (path.endsWith("revoke")) await call(`exceptions/${id}/approve`, {});
      return id;
    },
  };
  const known = {
    ...(section === "exceptions" && proposal),
    ...(section === "webhooks" && webhook),
    analysis_id: run.analysis_id,
    tasks: [{ id: review.id, revision: 1 }],
    email: `${randomUUID()}@console.test`,
    password: PASSWORD,
    yaml: YAML,
    assignee_id: null,
    ...(path === EVENTS && { before: "abcd", after: "abcd" }),
  };
  return { id: (path.includes("{") && (await makers[section]?.())) || "1", known };
}

// The escapes of a lone surrogate are not UTF-8, so a URL can carry one only as these bytes.
const encode = (value: unknown) => String(value).split("\ud800").map(encodeURIComponent).join("%ED%A0%80");

const sweptFilters = new Set<string>();

async function casesOf(path: string, operation: ApiOperation) {
  const needsRecords = path.includes("{") || operation.requestBody;
  const { id, known } = needsRecords ? await recordsFor(path) : { id: "", known: {} };
  const fill = (first: string, other = "1") => path.replace(/\{\w+\}/, first).replace(/\{\w+\}/g, other);
  const bodySchema = jsonSchemaIn(operation.requestBody);
  const body = bodySchema && exampleOf(bodySchema, known);
  const inQuery = operation.parameters.filter((parameter) => parameter.in === "query");
  const required = inQuery
    .filter((one) => one.required)
    .map(({ name, schema }) => [name, exampleOf(schema, known)]);
  const target = (extra = {}) =>
    `${fill(encode(id))}?${Object.entries({ ...Object.fromEntries(required), ...extra })
      .map(([name, value]) => `${name}=${encode(value)}`)
      .join("&")}`;
  const cursors = [
    [TIMES[0], id],
    [TIMES[1], AWKWARD],
    [TIMES[1], NUMBERS[0]],
    [AWKWARD, AWKWARD],
  ].map((place) => Buffer.from(JSON.stringify(place)).toString("base64url"));

  return [
    // First, since many routes take only one change.
    { url: target(), body: bodySchema && exampleOf(bodySchema, known, AWKWARD) },
    { url: target(), body },
    ...(body ? mutationsOf(body, replacementsOf).map((changed) => ({ url: target(), body: changed })) : []),
    ...inQuery.flatMap(({ name, schema }) => {
      // The routes that share a filter share its schema, so one of them gets every value.
      const isRepeat =
        !THOROUGH && sweptFilters.has(name + JSON.stringify(schema)) && !/cursor|after/.test(name);
      sweptFilters.add(name + JSON.stringify(schema));
      if (isRepeat) return { url: target({ [name]: replacementsOf(exampleOf(schema, {}))[0] }), body };
      const values = /cursor|after/.test(name) ? cursors : replacementsOf([exampleOf(schema, {})].flat()[0]);
      return [...values, `k=${AWKWARD}`].map((value) => ({ url: target({ [name]: value }), body }));
    }),
    ...(path.includes("{") ? ["%00", "9".repeat(30), ...(THOROUGH ? ["%ED%A0%80", LONG] : [])] : []).flatMap(
      (odd) =>
        [...new Set([fill(odd), fill(encode(id), odd)])]
          .filter((url) => url.includes(odd))
          .map((url) => ({ url, body })),
    ),
  ];
}

test("no input makes a route fail, and each reply fits the document", async () => {
  const faults: string[] = [];
  const succeeded = new Set<string>();
  async function sweep({ method, path, operation }: ReturnType<typeof documented>[number]) {
    const replySchema = jsonSchemaIn(operation.responses[200]);
    const fits = replySchema && z.fromJSONSchema(replySchema);
    for (const { url, body } of await casesOf(path, operation)) {
      // A stored run keeps its first values, so each case needs a run of its own.
      if (body?.run && z.guid().safeParse(body.run.id).success) body.run.id = randomUUID();
      const reply = await app.api(url, { method, body });
      const misfit = reply.status === 200 && fits?.safeParse(reply.body).error;
      if (reply.status >= 500 || misfit)
        faults.push(
          `${reply.status} ${method} ${url.slice(0, 200)} ${JSON.stringify(body)?.slice(0, 300)} ${misfit}`,
        );
      if (reply.status < 300) succeeded.add(`${method} ${path}`);
    }
  }
  const waiting = documented();
  const sweepers = Array.from({ length: 4 }, async () => {
    for (let next; (next = waiting.pop());) await sweep(next);
  });
  await Promise.all(sweepers);
  expect(faults, app.output().match(/.*"level":"error".*/)?.[0]).toEqual([]);
  expect(succeeded.size).toBeGreaterThan(50);
  expect(succeeded).toContain(`POST ${EVENTS}`);
});

test("wild times and counts sink no batch, and break no page or list afterwards", async () => {
  const run = newRun({ started_at: TIMES[0], finished_at: TIMES[2], command: [AWKWARD], host: AWKWARD });
  const huge = Array.from({ length: 1100 }, (_, n) => event(n + 5, { count: Number.MAX_SAFE_INTEGER }));
  const events = [...TIMES.map((ts, n) => ({ ...violation(n + 1), ts, path_or_addr: AWKWARD })), ...huge];
  const { body } = await app.api(EVENTS, { body: { run, events } });
  expect(body.rejected?.map(({ index }) => index).slice(0, 2), JSON.stringify(body).slice(0, 300)).toEqual([
    0, 2,
  ]);
  const stored = (await app.api(`/api/senate/runs/${run.id}`)).body;
  expect(new Date(stored.started_at).getFullYear()).toBeGreaterThan(2000);

  const [review] = (await app.api(`/api/senate/reviews?analysis_id=${run.analysis_id}`)).body.reviews;
  const ids = { runs: run.id, analyses: run.analysis_id, reviews: review.id };
  const readable = [...findPages(), ...operations].filter(({ method }) => method === "GET");
  for (const { name } of readable) {
    const pattern = name.split(" ")[1];
    for (const id of new Set([ids[pattern.split("/senate/")[1]?.split("/")[0]] ?? "%00", "%00"])) {
      const url = pattern.replace(/\[+[^\]]+\]+/g, id);
      const { status, body: text } = await app.api(url);
      expect(status, url).toBeLessThan(500);
      // A part of a page that fails after the headers went out leaves only React's numeric digest.
      expect(/digest\\?":\\?"\d+/.exec(String(text))?.[0], url).toBeUndefined();
    }
  }
});
