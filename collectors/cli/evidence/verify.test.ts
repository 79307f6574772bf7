import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { exportDigest } from "@/lib/evidence/bundle";
import { keyIdOf, publicPem, signed } from "@/lib/evidence/signing";
import { UserError } from "@/lib/node/system/errors";
import { tell } from "@/lib/node/system/output";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { THOROUGH } from "@/tests/support/thorough";
import { readProfile } from "./read";
import { verifyEvidence } from "./verify";

vi.mock("@/lib/node/system/output");

const KEYS = "tests/fixtures/0.1/keys.json";
const BUNDLE = readFileSync("tests/fixtures/0.1/run.bundle.jsonl", "utf8");
const PROFILE = readFileSync("tests/fixtures/0.1/profile.json", "utf8");

let folder: string;
beforeEach(() => {
  folder = temporaryFolder();
  vi.stubEnv("SANDBOX_AUDIT_HOME", folder);
  vi.mocked(tell).mockClear();
});
afterEach(() => vi.unstubAllEnvs());

function saved(content: string | Buffer, name = "evidence") {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
const verify = (content: string | Buffer, key = KEYS) => verifyEvidence(saved(content), { key });
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

test.each([
  ["a repeated key in an event", '{"seq":2,', '{"path_or_addr":"/x","seq":2,', /Line 3 .*repeated/],
  ["a repeated key in the header", '{"format"', '{"public_keys":"","format"', /Line 1 /],
  ["a repeated key in the run", '"run":{', '"run":{"outcome":"completed",', /Line 1 /],
  ["a repeated key in the seal", '"statement":{', '"statement":{"events":4,', /Line 1 /],
  ["a repeated key in the last line", '{"profile"', '{"verdicts":[],"profile"', /Line 7 /],
  ["digits that a double drops", '"count":12,', '"count":12.0000000000000000001,', /Line 3 /],
  ["an escape that hides a name from grep", '"packages.test:443"', '"\\u0070ackages.test:443"', /Line 5 /],
  ["a field in an event", '{"seq":2,', '{"approved":true,"seq":2,', /event has been changed/],
  ["a null field in the run", '"run":{', '"run":{"approved":null,', /first line/],
  ["a field beside the export's signature", '"export":{', '"export":{"approved":true,', /signature/],
  ["__proto__ beside that signature", '"export":{', '"export":{"__proto__":{"a":1},', /signature/],
  ["__proto__ in the export", '"exported_at"', '"__proto__":{"a":1},"exported_at"', /signature/],
  ["text after the export's signature", '=="}}\n', '== approved"}}\n', /signature/],
  ["a space that JSON does not allow", '{"seq":2,', '\u00a0{"seq":2,', /Line 3 /],
  ["deep nesting", '{"seq":2,', `{"a":${"[".repeat(1e5)}${"]".repeat(1e5)},"seq":2,`, /Line 3 /],
])("%s fails verification, and no command reads the bundle", async (_, from, to, cause) => {
  const edited = BUNDLE.replace(from, to);
  expect(await verify(edited)).toEqual({ passes: false, text: expect.stringMatching(cause) });
  await expect(readProfile(saved(edited))).rejects.toThrow(cause);
});

test("nothing hides behind a blank line that is too long to read", async () => {
  await expect(verify(`${BUNDLE}${" ".repeat(2 ** 27 + 2 ** 17)}\n{"seq":6}`)).rejects.toThrow(/longer line/);
});

test.each([
  ["no change", BUNDLE],
  ["Windows line ends", BUNDLE.replaceAll("\n", "\r\n")],
  ["a BOM", `\ufeff${BUNDLE}`],
  ["trailing blank lines", `${BUNDLE}\n \t\r\n`],
  ["no last line end", BUNDLE.trimEnd()],
  ["UTF-16", utf16(BUNDLE)],
])("a bundle of 0.1 with %s verifies and opens", async (_, content) => {
  expect(await verify(content)).toMatchObject({ passes: true });
  expect(await readProfile(saved(content))).toEqual(JSON.parse(PROFILE));
});

test("a key file may be saved in UTF-16, with other escapes, or among other text", async () => {
  const reply = readFileSync(KEYS, "utf8");
  const pem = JSON.parse(reply).keys[0].public_key;
  for (const content of [
    utf16(reply),
    `# The console\n${reply}`,
    reply.replace("=", "\\u003d"),
    utf16(pem.replaceAll("\n", "\r\n")),
  ])
    expect(await verify(BUNDLE, saved(content, "keys"))).toMatchObject({ passes: true });
});

test("a stranger who signs the export anew is named, though the seal is the console's", async () => {
  const { privateKey } = generateKeyPairSync("ed25519");
  const lines = BUNDLE.trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [head, tail] = [lines[0], lines.at(-1)];
  head.public_keys += publicPem(privateKey);
  tail.verdicts = [];
  tail.export = signed({ ...tail.export.statement, sha256: exportDigest(head, tail) }, privateKey);
  const forged = lines.map((line) => JSON.stringify(line)).join("\n");
  expect(await verify(forged)).toMatchObject({ passes: false });
  expect((await verifyEvidence(saved(forged), {})).text).toContain(keyIdOf(privateKey));
  await readProfile(saved(forged));
  const warning = [expect.stringContaining(`${keyIdOf(privateKey)} came with`)];
  expect(vi.mocked(tell).mock.calls).toEqual([warning, warning]);
});

test("a profile may be laid out anew, but may not repeat a key", async () => {
  const laidOut = JSON.stringify(JSON.parse(PROFILE), null, 4).replaceAll("é", "\\u00e9");
  expect(await verifyEvidence(saved(laidOut), {})).toMatchObject({ passes: true });
  const file = saved(laidOut.replace('"content": {', '"content": { "hosts": [],'));
  expect(await verifyEvidence(file, {})).toMatchObject({ passes: false });
  await expect(readProfile(file)).rejects.toThrow(/repeats a key/);
});

test("after any edit of its bytes, a bundle verifies only if its lines are the same", async () => {
  const original = Buffer.from(BUNDLE);
  // The oracle parses no JSON, so it cannot share a parser's blind spots.
  // Like `readLines`, it ignores an unfinished character at the very end of the file.
  const linesOf = (bytes: Buffer) =>
    new TextDecoder()
      .decode(bytes, { stream: true })
      .split(/[\r\n]/)
      .map((line) => line.replace(/^[ \t]+|[ \t]+$/g, ""))
      .filter(Boolean);
  const after = (pattern: RegExp) =>
    fc.constantFrom(
      ...[...original.toString("latin1").matchAll(pattern)].map((match) => match.index + match[0].length),
    );
  const fields = [...BUNDLE.matchAll(/"\w+":/g)].map(([key]) => `${key}0,`);
  const pieces = (...texts: string[]) => fc.constantFrom(...texts).map((text) => Buffer.from(text));
  const anywhere = fc.nat(original.length);
  const bytes = fc.uint8Array({ maxLength: 3 });
  const spaces = pieces(" ", "\t", "\r", "\n", "\ufeff", "\u00a0", "\u2028", "\f");
  // Random bytes seldom leave valid JSON, so most edits are aimed where they will.
  const edit = fc.oneof(
    fc.tuple(anywhere, fc.nat(3), bytes),
    fc.tuple(anywhere, fc.nat(400), pieces("")),
    fc.tuple(after(/\{/g), fc.constant(0), pieces(...fields, '"__proto__":0,')),
    fc.tuple(after(/\{(?=")/g), fc.constant(0), pieces('"seq":0,', '"a":null,', '"key_id":"",')),
    fc.tuple(after(/":\d+/g), fc.constant(0), pieces(".0", "e0", ".00000000000000000001")),
    fc.tuple(after(/=|.(?===)/g), fc.nat(1), bytes),
    fc.tuple(after(/^|\n|\}(?=\n)/g), fc.nat(1), spaces),
  );
  const unlessRefused = (error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  };

  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 2 }), async (edits) => {
      let edited = original;
      for (const [at, removed, added] of edits)
        edited = Buffer.concat([edited.subarray(0, at), added, edited.subarray(at + removed)]);
      const isSame = linesOf(edited).join("\n") === linesOf(original).join("\n");
      const passes = (await verify(edited).catch(unlessRefused))?.passes ?? false;
      const opens = (await readProfile(saved(edited)).catch(unlessRefused)) !== undefined;
      expect({ passes, opens }).toEqual({ passes: isSame, opens: isSame });
    }),
    { numRuns: THOROUGH ? 10_000 : 1500, seed: 1 },
  );
});
