import { expect, test } from "vitest";
import { redactArguments, redactText } from "./redact";

// In these tables «x» marks what must be replaced.
const written = (text) => text.replace(/[«»]/g, "");
const redacted = (text) => text.replace(/«[^»]*»/g, "[redacted]");
// Assembled here, so that secret scanners find nothing in this file.
const token = (prefix, length) => `«${prefix}${"A1".repeat(length / 2)}»`;

test.each([
  "postgres://«app:p@ss»@db.test:5432/x",
  "https://«opaque»@git.test/repo.git",
  "https://api.test/v1?page=2&access_token=«abc»&sig=«d%2F»&q=1",
  "https://s3.test/o?X-Amz-Signature=«abc»",
  "https://hooks.slack.com/services/«T0/B0/xyz»",
  "Authorization: Bearer «abc.def»",
  "curl -H \"authorization: Basic «dTpw»\" -H 'X-Api-Key: «abc»' https://a.test",
  "Cookie: «a=1; b=2»",
  '{"Authorization": "Bearer «abc»", "n": 1}',
  '{"user": "u", "password": "«a \\" b»", "apiKey":"«k»", "pin_secret": «12», "n": 1}',
  'echo "{\\"client_secret\\": \\"«abc»\\"}"',
  "export DB_PASSWORD='«a b»'; PGPASSWORD=«x» psql && STRIPE_KEY=«y» ./pay",
  "connect(host='db', password = \"«x»\")",
  "Server=db;Pwd=«x»;User=u",
  "npm config set //registry.test/:_authToken=«abc»",
  "tool --verbose --api-key «abc» --password=«def» file",
  "mysql -u root -p«pw» db | gzip; mkdir -p out",
  "cd x && curl -su 'me:«p w»' https://a.test",
  `key «-----BEGIN OPENSSH ${"PRIVATE"} KEY-----\nabc\n-----END OPENSSH PRIVATE KEY-----» end`,
  `«-----BEGIN ${"PRIVATE"} KEY-----\ncut short»`,
  `/tmp/${token("ghp_", 36)}/x`,
  `«eyJ${"a".repeat(12)}.eyJ${"b".repeat(12)}.sig»`,
  ...[token("AKIA", 16), token("sk-ant-", 40), token("sk-", 48), token("xoxb-", 20), token("glpat-", 20)],
  ...[
    token("sk_live_", 24),
    token("rk_test_", 24),
    token("hf_", 34),
    token("npm_", 36),
    token("github_pat_", 40),
  ],
])("redacts %j", (text) => {
  expect(redactText(written(text))).toBe(redacted(text));
  expect(redactText(redacted(text))).toBe(redacted(text));
});

test.each([
  "/home/u/.ssh/id_ed25519",
  "/run/secrets/token",
  "/etc/passwd",
  "/data/token=abc/part-0.parquet",
  "/data/my secret notes.txt",
  "/srv/task-0123456789abcdef0123456789abcdef/out",
  "/app/node_modules/@scope/pkg/index.js",
  "auth:8080",
  "vault.test:8200",
  "ssh://git@git.test/repo",
  "https://registry.test/@scope/pkg?page=2",
  "cat /etc/passwd /run/secrets/token",
  "PWD=/work PASSWORD_FILE=/run/secrets/db max_tokens=100 sort_key=name author=me",
  "TOKEN=$(cat /run/secrets/token) API_KEY=$API_KEY run",
  "if token == other: pass",
])("leaves %j", (text) => {
  expect(redactText(text)).toBe(text);
});

test.each([
  [["tool", "--password", "«a b»", "--token=«c d»", "file"]],
  [["env", "API_TOKEN=«a b&c»", "job"]],
  [["curl", "-u", "me:«pw»", "--user=me:«pw»", "-u", "«key:»"]],
  [["sudo", "/usr/bin/mysql", "-uroot", "-p«pw»", "db"]],
  [["sshpass", "-p", "«pw»", "ssh", "-p", "22", "host.test"]],
  [["docker", "login", "-u", "me", "-p", "«pw»"]],
  [["redis-cli", "-a", "«pw»", "ping"]],
  [["java", "-Ddb.password=«pw»", "Main"]],
  [["sh", "-c", "TOKEN=«abc» ./deploy --to prod"]],
  [["mysql", "-p", "db"]],
  [["mkdir", "-p", "out"]],
  [["docker", "run", "-u", "1000:1000", "-p", "80:80", "-v", "/run/secrets:/secrets"]],
  [["psql", "--no-password", "db"]],
  [["tool", "--password-file", "pw.txt", "--token", "--verbose", "--private-key", "~/.ssh/id_ed25519"]],
])("arguments %j", (argv) => {
  expect(redactArguments(argv.map(written))).toEqual(argv.map(redacted));
});

// Quadratic work on two megabytes would run for hours, far past the test's time-out.
test.each([
  ...[
    "a",
    "a=",
    "://",
    "eyJ",
    "eyJaaaaaaaaa-",
    "token=",
    "token ",
    'token="',
    'token=\\"',
    "token=$(",
    "--token -",
  ],
  ...[
    "-----BEGIN ",
    "authorization: ",
    "curl -u ",
    "'",
    '" ',
    " ",
    "sk-",
    "A_",
    "token:",
    "token=/run/",
    '"token":{',
  ],
])("gets through a hostile run of %j", (unit) => {
  const hostile = `curl token ${unit.repeat(2e6 / unit.length)}`;
  expect(redactArguments([hostile])[0]).toMatch(/^curl token /);
});
