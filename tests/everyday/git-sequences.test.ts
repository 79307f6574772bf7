// Random sequences of git commands, most of which meet conflicts or fail, end the same inside and outside.
import { beforeAll, expect, test } from "vitest";
import { makeDice, type Dice } from "../support/faults/dice";
import { makeLivedIn } from "../support/lived-in";
import { assertOnlyLoopback } from "../support/namespace";
import { aboveLow, LEVELS, makeSandbox } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";

beforeAll(assertOnlyLoopback);

const SEED = process.env.TEST_SEED ?? "everyday";
const SEQUENCES = THOROUGH ? 25 : 2;
const LENGTH = 25;

function randomCommand({ pick, between }: Dice): string {
  const branch = pick(["main", "feature", "clash", "bare", "one", "two"]);
  const commit = pick([branch, `${branch}~`, "v1", "HEAD~", "origin/main"]);
  const file = pick(["README.md", "src/a.txt", "src/new.txt", ".gitlab-ci.yml", ".github/workflows/ci.yml"]);
  const path = pick([file, ".vscode", ".envrc", ".claude", ".husky", "src", "."]);
  return pick([
    `echo ${between(0, 99)} >> ${file}`,
    `git add -A; git commit -qm ${between(0, 99)}`,
    `git commit -qa --amend --no-edit`,
    `git switch ${branch}`,
    `git switch -c ${branch} ${commit}`,
    `git checkout -f ${commit}`,
    `git checkout ${commit} -- ${path}`,
    `git restore ${path}`,
    `git rm -rq ${path}`,
    `git merge ${commit} || git merge --abort`,
    `git merge ${commit} || git commit -qam conflicted`,
    `git rebase ${commit} || git rebase --${pick(["abort", "skip"])}`,
    `git cherry-pick ${commit} || git cherry-pick --abort`,
    `git revert --no-edit ${commit} || git revert --abort`,
    `git reset --${pick(["hard", "soft", "mixed", "merge"])} ${commit}`,
    `git stash ${pick(["", "-u", "pop", "apply", "drop"])}`,
    `git clean -fd`,
    `git branch -${pick(["D", "u origin/main", "m two"])} ${branch}`,
    `git ${pick(["fetch", "pull --no-edit", "pull --rebase", `push -u origin ${branch}`])}`,
    `git submodule ${pick(["update --init", "deinit -f --all", "sync"])}`,
    `git gc -q`,
  ]);
}

test.for(LEVELS)(`with the seed ${SEED} (%s)`, { timeout: 900_000 }, async (level) => {
  const twins = await makeLivedIn(makeSandbox({ level }));
  const dice = makeDice(SEED, level);
  for (let sequence = 0; sequence < SEQUENCES; sequence++) {
    const commands = Array.from({ length: LENGTH }, () => `${randomCommand(dice)}; echo $?`);
    const script = ["set +e", ...commands].join("\n");
    const folder = dice.pick(["app", "app", "task"]);
    const { outside, inside, run } = await twins.inBoth(script, {
      folder,
      flags: ["--policy", "coding-agent"],
    });
    expect
      .soft(
        aboveLow(run).map(({ path_or_addr }) => path_or_addr),
        `${script}\n${run.stderr}`,
      )
      .toEqual([]);
    expect.soft(inside, script).toEqual(outside);
  }
});
