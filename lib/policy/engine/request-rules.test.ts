import { expect, test } from "vitest";
import { plainContext } from "../context";
import { explain, parseQuestion } from "../explain/explain";
import { policyWarnings } from "../lint/warnings";
import { weakenings } from "../lint/weakenings";
import { parsePolicy } from "../parse/parse";
import { attemptOf } from "../recorded/recorded";
import { resolvePolicy } from "../resolve";
import { Evaluator } from "./evaluator";

const CONTEXT = plainContext("/home/user", "/scratch");
const resolved = (yaml: string) => resolvePolicy(parsePolicy(`version: 1\n${yaml}`));
const YAML = `network:
  allowed_domains: [code.test, api.test]
  requests:
    deny: [code.test/**/git-receive-pack, DELETE code.test:443, code.test/admin]
    allow: [GET api.test/v1/*/items, "put, post api.test/drafts/é", "api.test/@team", "api.test/@team%2f*"]
credentials: { env: KEY, hosts: api.test }`;
const evaluator = new Evaluator(resolved(YAML), CONTEXT);

test.each([
  ["POST code.test /a/b.git/git-upload-pack", true],
  ["GET code.test /administrators", true],
  ["GET code.test /a%2Fb/c.", true],
  ["POST code.test /a/b.git/git-receive-pack", false],
  ["POST code.test /a/git-receive%2dpack/", false],
  ["POST code.test /a/git-receive%252dpack", false],
  ["POST code.test /a\\git-receive-pack", false],
  ["POST code.test /a/git-receive-pack%00.txt", false],
  ["POST code.test /a/git-receive-pack#x", false],
  ["POST code.test /a/git-receive-pack.", false],
  ["GET code.test //ADMIN", false],
  ["GET code.test /x/..;/admin", false],
  ["GET code.test /x//../admin", false],
  ["GET code.test /x/.%2e%2Fadmin", false],
  ["GET code.test /admin/../public", false],
  ["DELETE code.test /", false],
  ["GET api.test /v1/7/items/3", true],
  ["HEAD api.test /v1/7/%69tems", true],
  ["GET api.test /@team%2fpackage", true],
  ["GET api.test /@teams%2fpackage", false],
  ["PUT api.test /drafts/%c3%a9", true],
  ["GET api.test /v1/7/items/../../../keys", false],
  ["GET api.test /v1/7/items/%2e%2e%2fkeys", false],
  ["GET api.test /keys/../v1/7/items", false],
  ["GET api.test /V1/7/items", false],
  ["POST api.test /v1/7/items", false],
])("%s is allowed: %s, live and in a replay", (request, allowed) => {
  const [method, host, url_path] = request.split(" ");
  const attempt = attemptOf({
    kind: "net_connect",
    path_or_addr: `${host}:443`,
    raw_detail: { method, url_path },
  })!;
  expect(attempt).toMatchObject({ request: { methods: [method], path: url_path } });
  expect(evaluator.judge(attempt).allowed).toBe(allowed);
});

test.each([
  ["get,Post https://Code.test:8443/a/**", "GET,POST code.test:8443/a"],
  ["* *.code.test/", "*.code.test"],
  ["DELETE [::1]:8080/a b", "DELETE [::1]:8080/a%20b"],
])("the rule %s is read as %s", (written, normal) => {
  expect(resolved(`network: { requests: { deny: "${written}" } }`).network.requests.deny).toEqual([normal]);
});

test.each([
  ["network: { requests: { deny: [GET, POST code.test] } }", "needs a host"],
  ["network: { requests: { deny: 'POST /a' } }", "needs a host"],
  ["network: { requests: { deny: PUSH code.test } }", "no HTTP method"],
  ["network: { requests: { deny: 'code.test/a?b=c' } }", "has a query"],
  ["credentials: [{ env: KEY }]", "credentials.hosts: is missing"],
  ["credentials: [{ env: KEY, hosts: [] }]", "needs at least one host"],
  ["credentials: [{ env: KEY, host: a.test }]", 'Did you mean "hosts"'],
  ["credentials: [KEY]", "must hold env and hosts"],
  ["credentials: [{ env: KEY, hosts: a.test/v1 }]", "network.requests"],
  ["credentials: [{ env: SANDBOX_AUDIT_TOKEN, hosts: a.test }]", "the collector's own"],
  ["approvals: { timeout: soon }", "such as 2m"],
  ["approvals: { ask: hosts }", 'Did you mean "host"'],
])("%s is refused", (yaml, cause) => expect(() => resolved(yaml)).toThrow(cause));

test("explain names the rule and its line, and the credential", () => {
  const sentence = (text: string) => explain(`version: 1\n${YAML}`, parseQuestion(text), CONTEXT)[0].sentence;
  expect(sentence("POST https://code.test/a/git-receive-pack")).toMatch(
    /^The request POST .* is denied by .* in network.requests.deny \(line 5\)/,
  );
  expect(sentence("https://api.test/v1/7/items?x=1")).toMatch(/is allowed .*\(line 6\).*real value of KEY/);
  expect(sentence("https://api.test/")).toContain("nothing in network.requests.allow allows it");
});

test("a credential for a host that cannot be reached is warned of, on its line", () => {
  const yaml =
    "version: 1\ncredentials:\n  - { env: A, hosts: [localhost] }\n  - env: B\n    hosts: [far.test]";
  expect(policyWarnings(yaml)).toMatchObject([
    { line: 5, message: expect.stringContaining("may not reach far.test") },
  ]);
});

test("a first allow rule is no weakening, and losing the last one is", () => {
  const [open, narrow] = [resolved(""), resolved("network: { requests: { allow: GET a.test } }")];
  expect([weakenings(open, narrow), weakenings(narrow, open)]).toEqual([
    [],
    ["network.requests.allow loses 1 entry"],
  ]);
  expect(
    weakenings(open, resolved("approvals: { ask: host }\ncredentials: { env: A, hosts: a.test }")),
  ).toHaveLength(2);
});
