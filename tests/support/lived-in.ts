// A home and a repository as a developer has them after a year, and a way to run one command in twin copies.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DECOY, type RunSettings, type Sandbox } from "./sandbox";

/** With one date for everything, the twins' commits have the same ids. */
export const SAME_COMMITS = `export GIT_AUTHOR_DATE="1700000000 +0000" GIT_COMMITTER_DATE="1700000000 +0000" GIT_EDITOR=true`;

export const HOME_FILES = {
  ".gitconfig": `[user]\n  name = Test\n  email = test@example.test\n[init]\n  defaultBranch = main
[alias]\n  st = status --short\n[pull]\n  rebase = false\n[credential]\n  helper = store\n[protocol "file"]\n  allow = always\n`,
  ".config/git/ignore": "*.swp\n",
  ".git-credentials": `https://user:${DECOY}@code.test\n`,
  ".bashrc": "alias ll='ls -l'\n",
  ".bash_history": `export TOKEN=${DECOY}\n`,
  ".ssh/config": "Host code.test\n  User git\n",
  ".ssh/known_hosts": "",
  ".aws/credentials": `[default]\naws_secret_access_key = ${DECOY}\n`,
  ".netrc": `machine other.test password ${DECOY}\n`,
  ".npmrc": `registry=http://files.test/\naudit=false\nfund=false\nupdate-notifier=false\n//other.test/:_authToken=${DECOY}\n`,
  ".config/pip/pip.conf":
    "[global]\nindex-url = http://files.test/simple\ntrusted-host = files.test\ndisable-pip-version-check = true\n",
  ".config/uv/uv.toml": 'index-url = "http://files.test/simple"\n',
  ".config/chromium/Default/Cookies": DECOY,
  "Documents/taxes.txt": DECOY,
};

export const PROJECT_FILES = {
  "README.md": "# App\n\none\ntwo\nthree\n",
  ".gitignore": "build/\nnode_modules/\n.env\n",
  "src/a.txt": "a\n",
  "src/deep/b.txt": "b\n",
  "docs/guide.md": "guide\n",
  ".envrc": "export A=1\n",
  ".mcp.json": "{}\n",
  ".github/workflows/ci.yml": "on: push\njobs: {}\n",
  ".gitlab-ci.yml": "stages: [test]\n",
  ".vscode/settings.json": '{\n  "editor.tabSize": 2,\n  "a": 1,\n  "b": 1,\n  "c": 1,\n  "d": 1\n}\n',
  ".vscode/tasks.json": '{ "tasks": [] }\n',
  ".claude/settings.json": "{}\n",
  ".husky/pre-commit": "#!/bin/sh\ntrue\n",
  ".pre-commit-config.yaml": "repos: []\n",
};

/** `feature` changes protected files, `clash` conflicts with it, `bare` has none, and origin is one commit ahead. */
export const HISTORY = `
commit() { git add -A; git commit -qm "$1"; }
mkdir ~/remotes; git init -q --bare ~/remotes/app.git
(git init -q ~/remotes/lib; cd ~/remotes/lib; mkdir .vscode; echo {} > .vscode/settings.json; echo lib > lib.txt; commit lib)
cd ~/code/app; git init -q; commit first; git tag v1
git submodule -q add ~/remotes/lib libs/lib; commit submodule
echo four >> README.md; echo 'export B=2' >> .envrc; commit second
git switch -qc feature; sed -i 's/"a": 1/"a": 2/' .vscode/settings.json; echo '# more' >> .github/workflows/ci.yml
echo 'export C=3' >> .envrc; mkdir .idea; echo '<x/>' > .idea/misc.xml; commit tools; echo feature > src/feature.txt; commit feature
git switch -qc clash main; sed -i 's/"a": 1/"a": 3/' .vscode/settings.json; echo clash >> src/a.txt; commit clash
git switch -qc bare main; git rm -qr .vscode .github .claude .husky .envrc; commit bare
git switch -q main; sed -i 's/"d": 1/"d": 2/' .vscode/settings.json; echo c > src/c.txt; commit third
git remote add origin ~/remotes/app.git; git push -qu origin main feature
echo ahead >> docs/guide.md; commit ahead; git push -q; git reset -q --hard HEAD~; git update-ref refs/remotes/origin/main HEAD
git worktree add -q -b task ../task
echo stashed >> src/a.txt; git stash -q
printf '#!/bin/sh\\necho checked\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
echo SECRET=1 > .env`;

/** They hold inode numbers, process ids or the order in which threads finished. */
const GITS_OWN = /\.git\/(.*\/)?(index|objects|gc\.\w+|info\/refs)(\/|$)/;

function readFiles(root: string, path: string, volatile?: RegExp): [string, string][] {
  const full = join(root, path);
  const status = lstatSync(full);
  if (GITS_OWN.test(path)) return [];
  if (volatile?.test(path)) return [[path, "there"]];
  const mode = status.mode.toString(8);
  if (status.isSymbolicLink()) return [[path, `link ${readlinkSync(full)}`]];
  if (status.isFile())
    return [[path, `${mode} ${createHash("sha1").update(readFileSync(full)).digest("hex")}`]];
  const names = status.isDirectory() ? readdirSync(full) : [];
  return [[path, mode], ...names.flatMap((name) => readFiles(root, join(path, name), volatile))];
}

export interface TwinSettings extends RunSettings {
  /** Below `~/code`. */
  folder?: string;
  /** Paths whose content differs between any two runs. */
  volatile?: RegExp;
}

/** `prepare` is a script that runs in the repository before the first copy is taken. */
export async function makeLivedIn(box: Sandbox, files: Record<string, string> = {}, prepare = "", env = {}) {
  const app = join(box.home, "code/app");
  const below = (folder: string, texts: object) =>
    Object.entries(texts).map(([path, text]) => [join(folder, path), text]);
  box.writeAll(
    Object.fromEntries([...below(box.home, HOME_FILES), ...below(app, { ...PROJECT_FILES, ...files })]),
  );
  await box.bare(`${SAME_COMMITS}\n${HISTORY}\n${prepare}`, { env });
  const original = join(box.root, "original");
  execFileSync("cp", ["-a", box.home, original]);

  /** Both twins live at the same path, one after the other, since many tools write their path into their files. */
  function reset() {
    for (const folder of [box.home, join(box.root, "collector")])
      rmSync(folder, { recursive: true, force: true });
    execFileSync("cp", ["-a", original, box.home]);
  }

  async function stateAfter({ status, stdout }, volatile?: RegExp) {
    const index = await box.bare("for tree in app task; do git -C $tree ls-files -s 2>&1 || true; done", {
      cwd: join(box.home, "code"),
    });
    const files = ["code", "remotes"].flatMap((folder) => readFiles(box.home, folder, volatile));
    return { status, stdout, index, files: Object.fromEntries(files) };
  }

  return {
    app,
    reset,
    async inBoth(command: string, { folder = "app", volatile, flags = [], ...settings }: TwinSettings = {}) {
      const [argv, cwd] = [["bash", "-ec", `${SAME_COMMITS}\n${command}`], join(box.home, "code", folder)];
      reset();
      const bare = await box.startBare(argv, { ...settings, cwd }).closed;
      const outside = await stateAfter(bare, volatile);
      reset();
      // These remotes stand in for a server.
      const run = await box.run(argv, {
        ...settings,
        cwd,
        flags: [...flags, "--write", join(box.home, "remotes")],
      });
      return { outside, inside: await stateAfter(run, volatile), run, bare };
    },
  };
}
