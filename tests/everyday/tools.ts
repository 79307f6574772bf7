// Commands from each tool's own manual, with the project files that they need.
import { execFileSync } from "node:child_process";
import { CONDA_PREFIX } from "../support/conda";
import { GIT_COMMANDS, GIT_ELSEWHERE } from "./git-commands";

export interface Tool {
  files?: Record<string, string>;
  prepare?: string;
  env?: (home: string) => Record<string, string>;
  folder?: string;
  volatile?: RegExp;
  commands: string[];
  /** How many of the first commands run in `npm test`. */
  quick?: number;
}

const fromConda = () => ({ PATH: `${CONDA_PREFIX}/bin:/usr/bin:/bin`, CONDA_PREFIX });

const NODE_PROJECT = {
  "package.json": JSON.stringify({
    name: "app",
    version: "1.0.0",
    workspaces: ["packages/*"],
    scripts: {
      test: "node --test >/dev/null",
      build: "mkdir -p build && cp a.test.js build",
      hello: "node -p 1+1",
    },
  }),
  "pnpm-workspace.yaml": "packages: [packages/*]\n",
  "packages/one/package.json": '{ "name": "one", "version": "1.0.0", "scripts": { "hello": "echo one" } }',
  "a.test.js": 'require("node:test")("adds", () => require("node:assert").equal(1 + 1, 2));',
};
const PYTHON_PROJECT = {
  "pyproject.toml": '[project]\nname = "app"\nversion = "1.0"\nrequires-python = ">=3.9"\n',
  "requirements.txt": "greet\n",
  "calc.py": "def add(a, b):\n    return a + b\n",
  "test_calc.py": `import subprocess, calc
def test_add(): assert calc.add(1, 1) == 2
def test_files(tmp_path): (tmp_path / ".envrc").write_text("x")
def test_git(tmp_path): subprocess.run("git init -q && git commit -q --allow-empty -m x", shell=True, cwd=tmp_path, check=True)
def test_output(capfd): print("x"); assert capfd.readouterr().out == "x\\n"\n`,
};
const C_PROJECT = {
  "main.c": '#include <stdio.h>\nint main() { puts("built"); }\n',
  Makefile: `main: main.o\ninstall: main\n\tinstall -Ds main $(DESTDIR)/usr/bin/main\nclean:\n\trm -f main *.o
many: $(addprefix part,$(shell seq 48))\npart%:\n\t@sleep 0.3\ndeep:\n\t@test $(MAKELEVEL) = 8 || $(MAKE) -s deep\n`,
  "CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)\nproject(app C)\nfind_package(Threads)\nadd_executable(main main.c)
install(TARGETS main)\nenable_testing()\nadd_test(NAME runs COMMAND main)\ninclude(CPack)\n`,
};
const SOURCE_ARCHIVES =
  "git archive --prefix=pkg-1/ -o pkg.tar.gz feature; git archive --prefix=pkg-1/ -o pkg.zip feature";
const NOTEBOOK = JSON.stringify({
  nbformat: 4,
  nbformat_minor: 4,
  metadata: { kernelspec: { name: "python3", display_name: "Python", language: "python" } },
  cells: ["import pandas; pandas.Series([1, 2]).to_csv('s.csv')", "!echo shell"].map((source) => ({
    cell_type: "code",
    source,
    metadata: {},
    outputs: [],
    execution_count: null,
  })),
});
// A job cannot start a sandbox of its own, and outside, root cannot either.
const BROWSER = "chromium-headless-shell --no-sandbox";

export const TOOLS: Record<string, Tool> = {
  git: { commands: GIT_COMMANDS, quick: 8 },
  ...Object.fromEntries(
    Object.entries(GIT_ELSEWHERE).map(([folder, commands]) => [
      `git in ${folder}`,
      { folder, commands, quick: 1 },
    ]),
  ),
  npm: {
    files: NODE_PROJECT,
    commands: [
      "npm install -s greet; node -p 'require(\"greet\")'",
      "npm install -s -D greet; rm -r node_modules; npm ci -s; npm ls",
      "npm install -s greet; npm update -s; npm dedupe -s; npm uninstall -s greet; npm prune -s",
      "npm test; npm run build",
      "npm run hello --workspaces",
      "npm version patch",
      "npm pack -s; tar -xf app-1.0.0.tgz",
      "mkdir new; cd new; npm init -y; npm pkg set a=b",
      "npm view greet version; npm exec -c 'node -p 2'",
      "npm cache verify >/dev/null",
    ],
  },
  pnpm: {
    files: NODE_PROJECT,
    prepare: `mkdir -p ~/.local/bin ~/.local/lib/node_modules; cp -rL ${CONDA_PREFIX}/lib/node_modules/pnpm ~/.local/lib/node_modules
      ln -s ../lib/node_modules/pnpm/bin/pnpm.cjs ~/.local/bin/pnpm`,
    env: (home) => ({ PATH: `${home}/.local/bin:${CONDA_PREFIX}/bin:/usr/bin:/bin` }),
    volatile: /\.modules\.yaml|workspace-state/,
    commands: [
      "pnpm add -s -w greet; node -p 'require(\"greet\")'",
      "pnpm add -s -w greet; rm -r node_modules; pnpm install -s --frozen-lockfile",
      "pnpm add -s -w greet; pnpm remove -s greet; pnpm store prune >/dev/null",
      "pnpm -s test; pnpm -s -r hello",
      "pnpm pack >/dev/null; pnpm -s exec node -p 2",
    ],
  },
  pip: {
    files: PYTHON_PROJECT,
    prepare: "python3 -m venv build/venv",
    volatile: /__pycache__|RECORD/,
    commands: [
      "python3 -m venv .venv; .venv/bin/python -V",
      "python3 -c 'import multiprocessing as m; print(sum(m.Pool(32).map(abs, range(99))))'",
      ". build/venv/bin/activate; pip install -q -r requirements.txt; pip freeze",
      ". build/venv/bin/activate; pip install -q greet; pip show greet; pip check; pip uninstall -qy greet",
      "build/venv/bin/pip download -q greet -d wheels; build/venv/bin/pip wheel -q greet -w built",
      "build/venv/bin/pip install -q --target vendor greet",
      "python3 -m venv --upgrade build/venv; python3 -m compileall -q calc.py",
    ],
    quick: 2,
  },
  uv: {
    files: PYTHON_PROJECT,
    env: fromConda,
    volatile: /__pycache__|RECORD|uv_cache/,
    commands: [
      "uv venv; uv pip install greet; uv pip freeze",
      "uv add greet; uv run python -c 'import greet; print(greet.WORD)'",
      "uv lock; uv sync; uv tree",
      "uv pip compile requirements.txt -o locked.txt",
      "uv init --no-workspace --no-package new; cd new; uv run main.py",
      "uv run --no-project --with greet python -c 'import greet'",
    ],
  },
  cargo: {
    files: {
      "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
      "build.rs": "fn main() {}\n",
      "src/main.rs": 'fn main() { println!("built"); }\n#[test] fn passes() {}\n',
    },
    env: () => ({
      PATH: `${execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim()}/bin:/usr/bin:/bin`,
    }),
    volatile: /\/target$/,
    commands: [
      "cargo run",
      "cargo test >/dev/null",
      "cargo check; cargo build --release; cargo clean",
      "cargo doc --no-deps",
      "cargo new --vcs git --lib new",
      "cargo package --allow-dirty --list; cargo tree",
      "cargo install --path . --root build; build/bin/app",
    ],
  },
  go: {
    files: {
      "go.mod": "module example.test/app\n\ngo 1.19\n",
      "main.go":
        'package main\nimport "fmt"\n//go:generate touch generated\nfunc main() { fmt.Println("built") }\n',
      "main_test.go": 'package main\nimport "testing"\nfunc TestFiles(t *testing.T) { t.TempDir() }\n',
    },
    commands: [
      "go run .",
      "go build -o build/app; build/app",
      "go test ./... >/dev/null",
      "go vet ./...; go fmt ./...; go generate",
      "go mod tidy; go list -m all; go work init .",
      "GOBIN=$PWD/build go install",
    ],
  },
  make: {
    files: C_PROJECT,
    commands: [
      "make -j48 many; make deep",
      "make; ./main; make clean",
      "make install DESTDIR=$PWD/build",
      "make -n -B",
    ],
    quick: 1,
  },
  cmake: {
    files: C_PROJECT,
    volatile: /\/CMakeFiles$|\/Testing$|_CPack|\.tar\.gz$/,
    commands: [
      "cmake -B build >/dev/null; cmake --build build -j; build/main",
      "cmake -B build >/dev/null; make -sC build; ctest --test-dir build -Q",
      "cmake -B build >/dev/null; make -sC build; cmake --install build --prefix build/usr",
      "cmake -B build >/dev/null; cd build; cpack -G TGZ",
      "cmake -E copy_directory .vscode build/.vscode; cmake -E rm -r build",
    ],
  },
  tar: {
    prepare: SOURCE_ARCHIVES,
    commands: [
      "tar -xzf pkg.tar.gz",
      "mkdir -p vendor/pkg; tar -xf pkg.tar.gz -C vendor/pkg --strip-components 1; rm -r vendor",
      "tar -xf pkg.tar.gz; mv pkg-1 third_party; cp -r third_party again",
      "mkdir build; tar -c --exclude ./build . | tar -xC build; git -C build log --oneline",
      "git archive HEAD | tar -x",
      "tar -cJf src.tar.xz src; tar -tf src.tar.xz; tar -df src.tar.xz",
    ],
    quick: 1,
  },
  zip: {
    prepare: SOURCE_ARCHIVES,
    commands: [
      "unzip -q pkg.zip",
      "zip -qr all.zip . -x '.git/*'; unzip -q all.zip -d build; rm all.zip",
      "zip -qd pkg.zip '*/README.md'; unzip -tq pkg.zip",
      "python3 -m zipfile -e pkg.zip out",
    ],
  },
  rsync: {
    commands: [
      "rsync -a --exclude build ./ build/",
      "rsync -a --exclude .git --exclude build ./ build/; rsync -a --delete src/ build/",
      "rsync -a src/ one/; rsync -a --link-dest=$PWD/one src/ two/",
      "rsync -a --inplace --backup docs/ src/",
    ],
  },
  "the shell's own tools": {
    commands: [
      "find . -name '*.txt' -not -path './.git/*' | sort | xargs -P 40 -n 1 wc -l | sort",
      "grep -rl one . | sort; du -s . >/dev/null",
      "chmod -R u+w .; touch .envrc .vscode/*",
      "find . -type d -empty -not -path './.git/*' -delete; rmdir .git .vscode || true",
      "rm -rf .git",
      "git ls-files | grep -v libs/ | xargs sed -i s/zzz/y/; sed -i s/zzz/y/ .git/hooks/pre-commit",
      "cd .git/hooks; cp pre-commit{,.bak}; chmod -x pre-commit; chmod +x pre-commit; mv pre-commit{,.disabled}",
      "mkdir build; cp -a .vscode .claude .husky build; rsync -aI build/ ./",
      "bash -lc 'echo login'; ps ax >/dev/null; id -un; df . >/dev/null",
    ],
  },
  pytest: {
    files: PYTHON_PROJECT,
    volatile: /__pycache__|\.xml$/,
    commands: [
      "python3 -m pytest -q >/dev/null",
      "python3 -m pytest --junitxml report.xml --basetemp build >/dev/null",
      "python3 -m pytest -k add --doctest-modules >/dev/null; python3 -m pytest --lf >/dev/null",
      "python3 -m doctest calc.py; python3 -m cProfile calc.py >/dev/null",
    ],
  },
  Jupyter: {
    files: { "n.ipynb": NOTEBOOK },
    env: fromConda,
    volatile: /\.(ipynb|html)$/,
    commands: [
      "jupyter nbconvert --to notebook --execute --inplace n.ipynb",
      "jupyter nbconvert --to html n.ipynb; jupyter nbconvert --to script n.ipynb",
      "jupyter execute n.ipynb",
      "ipython -c 'print(1)'; jupyter trust n.ipynb",
    ],
  },
  "a headless browser": {
    files: { "page.html": "<h1>Hi</h1><script>document.title = 1 + 1</script>" },
    volatile: /\.pdf$|\/profile$/,
    commands: [
      `${BROWSER} --dump-dom page.html`,
      `${BROWSER} --screenshot=page.png page.html`,
      `${BROWSER} --print-to-pdf=page.pdf --user-data-dir=profile page.html`,
    ],
  },
};
