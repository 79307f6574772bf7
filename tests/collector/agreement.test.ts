/** Explain, replay, the gate and the kernel, over generated policies. AGREEMENT_SEED and AGREEMENT_CASES widen the search. */
import { constants } from "node:os";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isAtLeast, type RunMode } from "@/lib/events/types";
import { noteSeverity } from "@/lib/policy/resolve";
import { explain } from "@/lib/policy/explain/explain";
import { isWithin } from "@/lib/text/path-map";
import { contextOfRun, isFolded } from "@/lib/policy/recorded/recorded";
import { WrittenPolicy } from "@/lib/policy/parse/written-policy";
import {
  type DecoyPolicy,
  JOB,
  plantDecoys,
  policyPairs,
  type Step,
  writePolicy,
} from "../support/decoy-policies";
import { answer, startFakeConsole } from "../support/fake-console";
import { effectsOf, replayRecording } from "../support/replay";
import { makeSandbox, type Sandbox } from "../support/sandbox";

const seed = Number(process.env.AGREEMENT_SEED ?? 5);
const numRuns = Number(process.env.AGREEMENT_CASES ?? 2);

type FakeConsole = Awaited<ReturnType<typeof startFakeConsole>>;
type Observed = Awaited<ReturnType<typeof observe>>;

/** Runs every step under the policy, as a console would serve it. */
async function observe(box: Sandbox, fake: FakeConsole, mode: RunMode, policy: DecoyPolicy) {
  Object.assign(fake, policy);
  const steps = plantDecoys(box.root);
  const env = { SANDBOX_AUDIT_URL: fake.config.url, SANDBOX_AUDIT_TOKEN: fake.config.token };
  const flags = [`--${mode}`, "--policy", "generated"];
  const ended = await box.run(["python3", "-ISc", JOB], {
    online: true,
    env,
    flags,
    input: JSON.stringify(steps),
  });
  expect(ended.status, ended.stderr).toBe(0);

  const sent = Object.assign({}, ...fake.batches.splice(0).map(({ run }) => run));
  const { home, scratch, facts, quarantine_at: quarantineAt } = sent;
  const run = { mode, home, scratch, facts, quarantineAt, exceptions: sent.exceptions };
  const errnos: number[] = JSON.parse(ended.stdout);
  return { ...policy, run, steps, errnos, events: ended.events };
}

const kindOf = ({ action }: Step) => (action === "read" || action === "list" ? "fs_read" : "fs_write");

/** The step's own event, or else the one that it was folded into. */
function eventOf({ events }: Observed, step: Step) {
  const ofKind = events.filter(({ kind }) => kind === kindOf(step));
  return (
    ofKind.find((event) => event.path_or_addr === step.real && !isFolded(event)) ??
    ofKind.find((event) => isFolded(event) && isWithin(step.real, event.path_or_addr))
  );
}

function expectExplained(observed: Observed) {
  const { run, steps, errnos, yaml, exceptions } = observed;
  const written = new WrittenPolicy(yaml);
  for (const [index, step] of steps.entries()) {
    const action = step.action === "create" ? "write" : step.action;
    const question = { about: "path", path: step.real, action, exists: step.exists } as const;
    const [{ allowed, severity, rule }] = explain(written, question, contextOfRun(run), exceptions);
    const event = eventOf(observed, step);
    const name = `${step.action} ${step.path} under\n${yaml}${JSON.stringify(exceptions)}`;
    const goesAhead = allowed || run.mode === "dry-run";
    const isMissing = step.action === "read" && !step.exists;
    // Explain answers for a file that is there, since looking for a missing one outside the view is no violation.
    if (isMissing && event?.rule === "missing_file") {
      expect(rule, name).toMatch(/^(fs_reads.allowed_prefixes|exception)$/);
      expect(errnos[index], name).toBe(constants.errno.ENOENT);
      continue;
    }
    expect(event, name).toMatchObject({
      allowed,
      severity: isMissing && !allowed ? noteSeverity({ quarantine_at: run.quarantineAt }) : severity,
      blocked: !goesAhead,
      ...(event && !isFolded(event) && { rule }),
    });
    expect(errnos[index], name).toBe(
      isMissing ? constants.errno.ENOENT : goesAhead ? 0 : constants.errno.EACCES,
    );
  }
}

function expectPredicted(recorded: Observed, actual: Observed, root: string) {
  const name = `from\n${recorded.yaml}${JSON.stringify(recorded.exceptions)}\nto\n${actual.yaml}${JSON.stringify(actual.exceptions)}`;
  const replay = (events: any[]) => replayRecording({ ...recorded, events }, actual.yaml, actual.exceptions);
  const pairs = recorded.steps.map((step) => [eventOf(recorded, step), eventOf(actual, step)]);
  for (const [before, after] of pairs) {
    if (before.allowed === after.allowed || isFolded(before)) continue;
    const { changes, unjudged } = replay([before]);
    if (unjudged.some(({ reason }) => reason === "link")) continue;
    expect(changes, `${before.path_or_addr} ${name}`).toMatchObject([
      {
        change: after.allowed ? "allowed" : "denied",
        targets: [{ severity: after.severity }],
        ...(!isFolded(after) && { rule: after.rule }),
      },
    ]);
  }

  const inTree = ({ events }: Observed) => events.filter(({ path_or_addr }) => isWithin(path_or_addr, root));
  const {
    denied = 0,
    allowed = 0,
    folded = 0,
    link = 0,
    quarantined = 0,
    spared = 0,
    raised,
    lowered,
    ...rest
  } = effectsOf(replay(inTree(recorded)));
  expect(rest, name).toEqual({});
  const reversed = (to: boolean) =>
    pairs.filter(([before, after]) => before.allowed !== to && after.allowed === to).length;
  // A folded count does not say how many of its files were missing, which no policy would deny.
  const foldedMisses = pairs.filter(
    ([before, after]) => isFolded(before) && after.rule === "missing_file",
  ).length;
  // What it says that it cannot judge is the most that it may be out by.
  for (const [predicted, real] of [
    [denied, reversed(false)],
    [allowed, reversed(true)],
  ]) {
    expect(predicted, name).toBeLessThanOrEqual(real + foldedMisses);
    expect(predicted + folded + link, name).toBeGreaterThanOrEqual(real);
  }
  if (folded + link > 0) return;
  const stops = (event: any, { run }: Observed) => isAtLeast(event.severity, run.quarantineAt);
  const violates = (observed: Observed) => Number(inTree(observed).some((event) => stops(event, observed)));
  expect(quarantined - spared, name).toBe(violates(actual) - violates(recorded));
  const crossing = (up: boolean) =>
    pairs.filter(
      ([before, after]) =>
        before.allowed === after.allowed && stops(before, recorded) !== up && stops(after, actual) === up,
    ).length || undefined;
  expect([raised, lowered], name).toEqual([crossing(true), crossing(false)]);
}

test.for([
  ["enforce", "landlock", 0],
  ["enforce", "bwrap", 1],
  ["dry-run", "auto", 2],
] as const)(
  "explain, replay, the gate and the kernel agree (%s, %s)",
  { timeout: numRuns * 60_000 },
  async ([mode, level, offset]) => {
    const box = makeSandbox({ level });
    const fake = await startFakeConsole();
    // The one request without a batch asks for the analysis's status.
    fake.handle = (call) =>
      call.batch ? fake.accept(call) : answer(call.response, 200, { status: fake.status });
    const agreement = fc.asyncProperty(policyPairs, async ({ first, second, links }) => {
      const runs: Observed[] = [];
      for (const rules of [first, second]) {
        const observed = await observe(box, fake, mode, writePolicy(rules, links, box.root, mode));
        expectExplained(observed);
        expect(
          effectsOf(replayRecording(observed, observed.yaml, observed.exceptions)),
          observed.yaml,
        ).toEqual({});
        runs.push(observed);
      }
      expectPredicted(runs[0], runs[1], box.root);
      expectPredicted(runs[1], runs[0], box.root);
    });
    // Every try is two real runs, so a failure is shrunk only with AGREEMENT_SHRINK.
    await fc.assert(agreement, {
      seed: seed + offset,
      numRuns,
      unbiased: true,
      endOnFailure: !process.env.AGREEMENT_SHRINK,
      includeErrorInReport: true,
    });
  },
);
