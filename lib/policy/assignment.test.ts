import { expect, test } from "vitest";
import { assignmentFor, inPrecedence } from "./assignment";

const ASSIGNMENTS = [
  { label: null, host: "ci-*", policy: "fleet" },
  { label: null, host: "ci-7", policy: "one-host" },
  { label: "team=data", host: null, policy: "team" },
  { label: "stage=prod", host: null, policy: "later" },
  { label: "team=data", host: "gpu-*", policy: "both" },
];

test.each([
  ["laptop", {}, undefined],
  ["laptop", { team: "database" }, undefined],
  ["CI-1", {}, "fleet"],
  ["ci-7", {}, "one-host"],
  ["ci-7", { team: "data" }, "team"],
  ["ci-7", { stage: "prod", team: "data" }, "team"],
  ["gpu-1", { team: "data" }, "both"],
  ["gpu-1", { team: "web" }, undefined],
])("a job on %s with %o gets %s", (host, labels, policy) => {
  expect(assignmentFor(inPrecedence(ASSIGNMENTS), { host, labels })?.policy).toBe(policy);
});
