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
