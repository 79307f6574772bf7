import { dirname, join, resolve } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { isWithin } from "@/lib/text/path-map";
import type { Findings } from "./findings";
import { Installations, isBin, isProgram } from "./installations";
import { FILE_VARIABLES, LIBRARY_VARIABLES, MANAGER_VARIABLES, ROOT_VARIABLES } from "./tool-variables";

const GROUP = "toolchains";

/** Version managers and editors look for these in every folder above the project. */
const VERSION_FILES = [
  ".python-version",
  ".node-version",
  ".ruby-version",
  ".nvmrc",
  ".tool-versions",
  "rust-toolchain",
  "rust-toolchain.toml",
  ".editorconfig",
];

type Variables = Record<string, string | undefined>;

function pathsIn(value: string | undefined): string[] {
  // Java takes `lib/*` for every archive in lib.
  return (value ?? "").split(":").flatMap((path) => (path ? resolve(path.replace(/\/\*$/, "")) : []));
}

/** Finds the tools that a job with these variables would use. */
export class Toolchains {
  private readonly installations: Installations;

  constructor(private readonly findings: Findings) {
    this.installations = new Installations(findings, GROUP);
  }

  find(variables: Variables, projectFolders: string[]): void {
    const { findings } = this;
    const named = (name: string): string[] =>
      pathsIn(variables[name]).flatMap((path) => findings.follow(path) ?? []);
    for (const [name, parts] of Object.entries(MANAGER_VARIABLES)) {
      for (const root of named(name))
        for (const part of parts) findings.add(join(root, part), GROUP, `a toolchain that ${name} names`);
    }
    for (const name of ROOT_VARIABLES)
      for (const root of named(name)) this.installations.addRoot(root, `a toolchain that ${name} names`);
    for (const folder of named("PATH")) this.addPathFolder(folder);
    for (const name of LIBRARY_VARIABLES)
      for (const path of named(name)) findings.addCode(path, GROUP, `a library that ${name} names`);
    for (const name of FILE_VARIABLES)
      for (const path of named(name)) findings.add(path, GROUP, `a file that ${name} names`);

    // `make` and `uv run` use these though nobody has activated them.
    for (const folder of projectFolders.flatMap((each) => [join(each, ".venv"), join(each, "venv")])) {
      const root = linkStatus(join(folder, "pyvenv.cfg")) && findings.follow(folder);
      if (root) this.installations.addRoot(root, "the project's virtual environment");
    }
    this.addVersionFiles();
  }

  private addPathFolder(folder: string): void {
    const { findings, installations } = this;
    const why = "a tool on PATH";
    installations.addRoot(isBin(folder) ? dirname(folder) : folder, why);
    // Links in /usr/local/bin often lead to tools that were unpacked elsewhere.
    if (findings.has(folder) && !isWithin(folder, "/usr/local")) return;
    const entries = listFolder(folder);
    const programs = entries.filter(({ path, type }) => type === "other" && isProgram(path));
    const links = entries.filter(({ type }) => type === "link");
    const holdsOnlyTools = programs.length + links.length === entries.length;
    for (const path of holdsOnlyTools ? [folder] : programs.map((entry) => entry.path))
      findings.add(path, GROUP, why);
    for (const { path } of links) {
      const target = findings.follow(path);
      if (target && !findings.has(target) && isProgram(target)) installations.addProgram(target, why);
    }
  }

  private addVersionFiles(): void {
    const { findings } = this;
    for (let folder = findings.context.scratch; folder !== "/";) {
      folder = dirname(folder);
      for (const name of VERSION_FILES) {
        const path = linkStatus(join(folder, name)) && findings.follow(join(folder, name));
        if (path && linkStatus(path)?.isFile())
          findings.add(path, GROUP, "a file that selects a tool's version or style");
      }
    }
  }
}
