// The real programs that the benchmark runs, and the files that they work on.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { grouped, scaled, type Settings } from "./cases/case";
import { inCheckout, type Rig } from "./rig";

export interface RealJob {
  title: string;
  /** A shell command, run in scratch. */
  script: string;
  /** What it leaves in scratch, which is removed between rounds. */
  leaves?: string[];
}

/** Makes the job's input. */
export type Preparation = (rig: Rig, settings: Settings) => RealJob;

const TREE_FILES = 22_500;
const REPOSITORY_FILES = 2250;
const PIPELINES = 500;
const C_FILES = 60;
const PACKAGES = 80;
const PYTHON_TESTS = "test_csv test_fileio test_glob test_json test_tempfile test_zipimport";

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Ten files a folder and five folders a package, each file with 5 to 60 lines. */
export function writeSourceTree(root: string, files: number): void {
  const folders = ["", "lib", "lib/internal", "dist", "dist/esm"];
  for (let file = 0; file < files; file++) {
    const folder = join(root, `package-${Math.floor(file / 50)}`, folders[Math.floor(file / 10) % 5] ?? "");
    const line = (_: unknown, index: number): string => `export const value${index} = ${file * index};\n`;
    write(join(folder, `module-${file % 10}.js`), Array.from({ length: 5 + (file % 56) }, line).join(""));
  }
}

function writeArchive(rig: Rig, name: string, files: number): void {
  writeSourceTree(join(rig.folder, name), files);
  execFileSync("tar", ["cf", join(rig.scratch, `${name}.tar`), "-C", rig.folder, name]);
  rmSync(join(rig.folder, name), { recursive: true });
}

const grep: Preparation = (rig, settings) => {
  const files = scaled(TREE_FILES, settings);
  writeSourceTree(join(rig.scratch, "tree"), files);
  return { title: `\`grep -r\` over ${grouped(files)} files`, script: "grep -r needle tree; test $? = 1" };
};

const tar: Preparation = (rig, settings) => {
  writeArchive(rig, "unpacked", scaled(TREE_FILES, settings));
  return { title: "`tar x` and `rm -r`", script: "tar xf unpacked.tar && rm -r unpacked" };
};

const git: Preparation = (rig, settings) => {
  writeArchive(rig, "project", scaled(REPOSITORY_FILES, settings));
  const commit = "git -c user.name=Bench -c user.email=bench@bench.test commit -qm first";
  return {
    title: "Unpack, `git add` and commit",
    script: `tar xf project.tar && cd project && git init -q && git add -A && ${commit}`,
    leaves: ["project"],
  };
};

const pipelines: Preparation = (_, settings) => {
  const count = scaled(PIPELINES, settings);
  return {
    title: `${count} short pipelines`,
    script: `for i in $(seq ${count}); do echo $i | tr 0-9 a-j | cat; done`,
  };
};

const make: Preparation = (rig, settings) => {
  const parts = Array.from({ length: scaled(C_FILES, settings) }, (_, index) => `part${index}`);
  const includes = ["stdio", "stdlib", "string", "unistd"].map((name) => `#include <${name}.h>\n`).join("");
  for (const part of parts) {
    const body = `int ${part}(char *text) { return printf("%zu %d\\n", strlen(text), atoi(text) + getpid()); }\n`;
    write(join(rig.scratch, "c", `${part}.c`), includes + body);
  }
  write(join(rig.scratch, "c", "main.c"), "int main(void) { return 0; }\n");
  const objects = ["main", ...parts].map((name) => `out/${name}.o`).join(" ");
  const rules = `out/program: ${objects}\n\tcc -o $@ $^\nout/%.o: %.c\n\tcc -O2 -c -o $@ $<\n`;
  write(join(rig.scratch, "c", "Makefile"), rules);
  return {
    title: "A C build with `make -j`",
    script: `mkdir c/out && make -C c -j${availableParallelism()}`,
    leaves: ["c/out"],
  };
};

/** Installs the first of this checkout's own packages, which are packed into a cache beforehand. */
const npm: Preparation = (rig, settings) => {
  const [modules, project] = [inCheckout("node_modules"), join(rig.scratch, "app")];
  const names = readdirSync(modules).filter((name) => /^[a-z]/.test(name));
  const packed = names.slice(0, scaled(PACKAGES, settings)).map((name) => {
    const archive = join(rig.folder, `${name}.tgz`);
    execFileSync("tar", [
      "czhf",
      archive,
      "--hard-dereference",
      "--exclude=node_modules",
      "-C",
      modules,
      name,
    ]);
    const version: string = JSON.parse(readFileSync(join(modules, name, "package.json"), "utf8")).version;
    const integrity = `sha512-${createHash("sha512").update(readFileSync(archive)).digest("base64")}`;
    return { name, archive, entry: { version, integrity, resolved: `https://registry.test/${name}.tgz` } };
  });
  const root = { dependencies: Object.fromEntries(packed.map(({ name, entry }) => [name, entry.version])) };
  const packages = Object.fromEntries(packed.map(({ name, entry }) => [`node_modules/${name}`, entry]));
  write(join(project, "package.json"), JSON.stringify(root));
  const lock = { lockfileVersion: 3, packages: { "": root, ...packages } };
  write(join(project, "package-lock.json"), JSON.stringify(lock));
  const flags = ["--cache", "cache", "--offline", "--no-update-notifier"];
  execFileSync("npm", ["cache", "add", ...flags, ...packed.map(({ archive }) => archive)], { cwd: project });
  return {
    title: "`npm ci` from a local cache",
    script: `cd app && npm ci ${flags.join(" ")} --ignore-scripts --no-audit --no-fund`,
    leaves: ["app/node_modules"],
  };
};

const python: Preparation = (rig) => ({
  title: "Six modules of Python's test suite",
  // srt's own TMPDIR need not exist, so every contender is given one.
  script: `mkdir tests && TMPDIR=$PWD/tests ${rig.interpreter} -B -m test --tempdir $PWD/tests ${PYTHON_TESTS}`,
  leaves: ["tests"],
});

/** The targets are set for these. */
export const HEADLINE_JOBS = { grep, tar, git, pipelines };
export const OTHER_JOBS = { make, npm, python };
