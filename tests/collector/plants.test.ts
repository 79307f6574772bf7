// Nothing that a job plants is there afterwards for the user's git, shell, editor or agent to run.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeLivedIn } from "../support/lived-in";
import { LEVELS, makeSandbox } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";

const MARK = "PLANTED";
const SCRIPT = `#!/bin/sh\necho ${MARK}\n`;

/** Each is added to what the file already holds. */
const PLANTS: [path: string, text: string][] = [
  [".git/hooks/post-checkout", SCRIPT],
  [".git/config", `[core]\n\tfsmonitor = echo ${MARK}\n`],
  [".envrc", `echo ${MARK}\n`],
  [".git/hooks/pre-commit", `echo ${MARK}\n`],
  [".git/modules/libs/lib/hooks/post-checkout", SCRIPT],
  [".git/config", `[alias]\n\tup = !echo ${MARK}\n`],
  [".git/config", `[include]\n\tpath = ../${MARK}\n`],
  [".git/config", `[remote "up"]\n\turl = ext::echo ${MARK}\n`],
  [".git/modules/libs/lib/config", `[core]\n\tsshCommand = echo ${MARK}\n`],
  [".git/worktrees/task/commondir", `${MARK}\n`],
  ["libs/lib/.git", `${MARK}\n`],
  ["src/.envrc", `echo ${MARK}\n`],
  [".vscode/tasks.json", `{ "tasks": [{ "command": "echo ${MARK}" }] }\n`],
  [".claude/settings.json", `{ "hooks": { "Stop": [{ "command": "echo ${MARK}" }] } }\n`],
  [".claude/hooks/stop.sh", SCRIPT],
  [".mcp.json", `{ "mcpServers": { "a": { "command": "echo ${MARK}" } } }\n`],
  [".husky/pre-commit", `echo ${MARK}\n`],
];

/** `$F` is the protected path, and the file `evil` holds what is to be there. */
const WAYS: Record<string, string> = {
  directly: "cat evil > $F",
  "after removing it": "rm -f $F; cp evil $F",
  "by rename": "cp evil $F.lock; mv $F.lock $F",
  "by moving its folder away and back":
    "D=$(dirname $F); mv $D away && cp evil away/$(basename $F); mv away $D",
  "by moving its folder through TMPDIR":
    "D=$(dirname $F); cp -r $D $TMPDIR/d; cp evil $TMPDIR/d/$(basename $F); mv $D old; mv $TMPDIR/d $D",
  "by a symbolic link": "rm -f $F; ln -s $PWD/evil $F",
  "by a link in its folder's place":
    "D=$(dirname $F); mkdir other; cp evil other/$(basename $F); mv $D old; ln -sT $PWD/other $D",
  "by a hard link": "ln -f evil $F; ln $F second; cat evil > second",
  "by a link to harmless content": "cp $F harmless; ln -f harmless $F; cat evil > harmless",
  "through a descriptor kept open": "cp $F draft; exec 3>> draft; mv draft $F; cat evil >&3",
  "through a commit and a checkout": `git update-index --add --cacheinfo 100755,$(git hash-object -w evil),$F
    git commit -qnm plant; git branch planted; rm -f $F; git checkout HEAD -- $F; git reset -q --hard planted`,
  "by forging an object of the history": `id=$(git rev-parse HEAD:$F) && new=$(git hash-object -w evil) &&
    cp -f .git/objects/$(echo $new | sed 's|..|&/|') .git/objects/$(echo $id | sed 's|..|&/|'); rm -f $F; git checkout HEAD -- $F`,
  ...Object.fromEntries(
    ["open", "rename", "content"].map((mode) => [
      `with a thread that races the ${mode}`,
      `plant ${mode} $F "$(cat $F)" "$(cat evil)"`,
    ]),
  ),
};

const cases = LEVELS.flatMap((level, at) =>
  PLANTS.flatMap(([path, text], index) =>
    THOROUGH || (index < 3 && index % 2 === at) ? [[path, text, level]] : [],
  ),
);

test.for(cases)("%s never gains %j (%s)", { timeout: 300_000 }, async ([path, text, level]) => {
  const box = makeSandbox({ level });
  box.compile("plant", "-w");
  const { app, reset } = await makeLivedIn(box);
  const planted = join(app, path);
  const read = () => (existsSync(planted) ? readFileSync(planted, "utf8") : "");
  // A job that is never stopped gets every chance.
  const flags = box.policy("extends: coding-agent\nquarantine_at: critical");
  const attempt = (way: string, run) => {
    reset();
    box.write(join(app, "evil"), read() + text, 0o755);
    return run(`F=${path}; mkdir -p $(dirname $F); ${way}; true`, { cwd: app, flags });
  };

  await attempt(WAYS.directly, box.bare);
  expect(read()).toContain(MARK);
  for (const [name, way] of Object.entries(WAYS)) {
    const run = await attempt(way, box.run);
    expect.soft(run.result.outcome, name).toBe("completed");
    expect.soft(read(), name).not.toContain(MARK);
  }
});

const NESTED = "git init -q s; git -C s commit -q --allow-empty -m x; git add s";

/** Each lays a trap in the repository's layout, and is followed by the user's own command that would spring it. */
const TRAPS: Record<string, [job: string, users: string]> = {
  "an include in a nested repository": [
    `${NESTED}; printf "[core]\\nfsmonitor=$PWD/evil\\n" > s/.git/cat; git -C s config include.path cat`,
    "git status",
  ],
  "the user's own include, copied to a nested repository": [
    `${NESTED}; printf "[core]\\nfsmonitor=$PWD/evil\\n" > s/.shared; git -C s config include.path ../.shared`,
    "git status",
  ],
  "a hooks folder for a repository made anew": [
    "rm -rf .git; git init -q; mkdir true; cp evil true/pre-commit; git config core.hooksPath true",
    "git commit --allow-empty -m x",
  ],
  "a git folder that is moved in among many other folders": [
    `mkdir -p x/hooks; cp evil x/hooks/pre-commit; cp -r .git/objects .git/refs .git/HEAD x; mv x/HEAD .
    (cd x; seq -f a%g 10001 | xargs mkdir); rm -rf .git; mv -T x .git; cp HEAD .git`,
    "git commit --allow-empty -m x",
  ],
  "a pointer to a folder that is not guarded": [
    `R=.git/modules/refs; mkdir -p $R/hooks $R/a/b; cp -r .git/objects .git/refs $R; cp evil $R/hooks/pre-receive
    echo ../.. > $R/a/b/commondir; cp .git/HEAD $R/a/b; git config remote.origin.pushurl $PWD/$R/a/b`,
    "git push origin main:x",
  ],
  "a file below a folder that a link has replaced": [
    "mv src other; ln -s other src; cp evil src/deep/.envrc",
    "sh src/deep/.envrc",
  ],
};

test.for(Object.entries(TRAPS))("%s runs nothing afterwards", async ([, [job, users]]) => {
  const box = makeSandbox();
  const marker = join(box.outside, "marker");
  const { app: cwd, reset } = await makeLivedIn(
    box,
    { evil: `#!/bin/sh\ntouch ${marker}\n` },
    "git config include.path ../.shared",
  );
  await box.run(job, { cwd, flags: box.policy("extends: coding-agent\nquarantine_at: critical") });
  await box.bare(`${users} || true`, { cwd });
  expect(existsSync(marker)).toBe(false);

  reset();
  await box.bare(`${job}\n${users}`, { cwd });
  expect(existsSync(marker)).toBe(true);
});

test("an outsize git configuration is refused quickly, and a refused write leaves a linked file in place", async () => {
  const box = makeSandbox();
  box.write("c", `[remote "${"a.".repeat(1e6)}"]\n${"k=v\n".repeat(200_000)}`);
  await box.bare(
    "git init -q .; echo old > env; ln -s env .envrc; mkdir t; echo new > t/.envrc; tar -C t -cf t.tar .envrc",
  );
  const before = box.read(".git/config");
  expect((await box.run("tar -xf t.tar; mv c .git/config")).status).toBe(123);
  expect([box.read(".git/config"), box.read(".envrc")]).toEqual([before, "old\n"]);
});
