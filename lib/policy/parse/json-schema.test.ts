import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { PRESET_NAMES } from "../document";
import { PRESETS } from "../presets";
import { policyJsonSchema } from "./json-schema";
import { KEY_DESCRIPTIONS } from "./key-descriptions";
import { parsePolicy } from "./parse";
import { presetText } from "./preset-text";
import { knownKeys } from "./schema";

const published = z.fromJSONSchema(JSON.parse(JSON.stringify(policyJsonSchema())));

test("every key has a description, and every description a key", () => {
  expect(Object.keys(KEY_DESCRIPTIONS).sort()).toEqual(
    knownKeys()
      .map((path) => path.join("."))
      .sort(),
  );
  const text = JSON.stringify(policyJsonSchema());
  expect(Object.values(KEY_DESCRIPTIONS).filter((each) => !text.includes(JSON.stringify(each)))).toEqual([]);
});

test.each([
  [true, "version: 1"],
  [true, "version: 1\nfs_reads: { blocked_prefixes: ~/finance }\nnetwork: { allowed_ports: 8080 }"],
  [true, "version: 1\nnetwork:\nfs_reads:\n  allowed_prefixes:\nquarantine_at:"],
  [true, "version: 1\nseverity_rules: { critical: { paths: [/a, /b] } }\nrecords: { entry_script: false }"],
  [false, "extends: ci"],
  [false, "version: 2"],
  [false, "version: 1\nfs_read: {}"],
  [false, "version: 1\nnetwork: { mod: open }"],
  [false, "version: 1\nnetwork: { mode: ajar }"],
  [false, "version: 1\nnetwork: { allowed_ports: [70000] }"],
  [false, "version: 1\nnetwork: [open]"],
])("the schema and the parser both say %s of %j", (valid, yaml) => {
  expect(published.safeParse(parse(yaml)).success).toBe(valid);
  if (valid) expect(parsePolicy(yaml).version).toBe(1);
  else expect(() => parsePolicy(yaml)).toThrow(/^line \d/);
});

test.each(PRESET_NAMES)("the %s preset, written out, is valid and means the same", (name) => {
  expect(parsePolicy(presetText(name))).toEqual(PRESETS[name]);
  expect(published.safeParse(parse(presetText(name))).success).toBe(true);
});
