import { expect, test } from "vitest";
import { parsePolicy } from "./parse/parse";
import { resolvePolicy } from "./resolve";
import { rolloutMode } from "./rollout";

const rolloutOf = (yaml) => resolvePolicy(parsePolicy(`version: 1\nrollout: ${yaml}`)).rollout;
const STAGED = `{ mode: dry-run, enforce: { hosts: [CI-*, "*.eu.*.test", ab*ba], labels: team=data },
  dry_run: { hosts: ci-7, labels: [stage=new] } }`;

test.for([
  ["{}", "any", {}, "enforce rollout.mode"],
  [STAGED, "laptop", {}, "dry-run rollout.mode"],
  [STAGED, "Ci-1", {}, "enforce rollout.enforce.hosts"],
  [STAGED, "ci-7", { stage: "new" }, "enforce rollout.enforce.hosts"],
  [STAGED, "my-ci-1", {}, "dry-run rollout.mode"],
  [STAGED, "a.eu.b.test", {}, "enforce rollout.enforce.hosts"],
  [STAGED, "a.eu.test", {}, "dry-run rollout.mode"],
  [STAGED, "aba", {}, "dry-run rollout.mode"],
  [STAGED, "laptop", { team: "data", stage: "new" }, "enforce rollout.enforce.labels"],
  [STAGED, "laptop", { team: "database" }, "dry-run rollout.mode"],
  ["{ dry_run: { labels: stage=new } }", "a", { stage: "new" }, "dry-run rollout.dry_run.labels"],
])("%s gives host %s with labels %j: %s", ([yaml, host, labels, expected]) => {
  const { mode, rule } = rolloutMode(rolloutOf(yaml), { host, labels });
  expect(`${mode} ${rule}`).toBe(expected);
});

test.for([
  ["{ mode: dryrun }", /Did you mean "dry-run"/],
  ["{ enforce: { labels: [team] } }", /must be KEY=VALUE/],
  ["{ enforce: { labels: [team = data] } }", /space beside the =/],
  ["{ enforce: { hosts: a b } }", /one machine's name/],
])("%s is refused", ([yaml, cause]) => expect(() => rolloutOf(yaml)).toThrow(cause));
