import { basename, dirname, join } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import type { ReadGroup } from "@/lib/policy/read-groups";
import type { Findings } from "./findings";

/** Of an installation, the parts that hold code. Its top level and its `etc` are where logins are kept. */
const CODE = /^(s?bin|lib(32|64|exec)?|include|share|man|pyvenv\.cfg)$/;

/** What else each kind of installation needs, by an entry that only that kind has. */
const KINDS: Record<string, RegExp> = {
  "conda-meta": /^(conda-meta|condabin|compiler_compat|etc|fonts|plugins|ssl|shell|.*-linux-gnu)$/,
  "pyvenv.cfg": /^etc$/,
  // A JDK, Go, Maven and .NET.
  "lib/jrt-fs.jar": /^(release|conf|jmods|jre)$/,
  "pkg/tool": /^(VERSION|go\.env|api|misc|pkg|src)$/,
  "bin/m2.conf": /^(boot|conf)$/,
  "host/fxr": /^(host|packs|sdk|sdk-manifests|shared|templates)$/,
};

/** `conda env config vars set` keeps its values in these. */
const CONDA_VARIABLES = ["conda-meta/state", "etc/conda/activate.d/env_vars.sh"];

export const isProgram = (path: string): boolean => {
  const status = linkStatus(path);
  return status !== undefined && status.isFile() && (status.mode & 0o111) !== 0;
};

export const isBin = (folder: string): boolean => /^(s|conda)?bin$/.test(basename(folder));

function isPython(root: string): boolean {
  return listFolder(join(root, "lib")).some(
    ({ name, path }) => /^(python|pypy)\d/.test(name) && linkStatus(join(path, "os.py")),
  );
}

/** Grants the parts of a tool that it needs in order to run. */
export class Installations {
  private readonly seen = new Set<string>();

  constructor(
    private readonly findings: Findings,
    private readonly group: ReadGroup,
  ) {}

  /** `root` is the real path of the folder that holds `bin` and `lib`. */
  addRoot(root: string, why: string): void {
    const { findings } = this;
    if (this.seen.has(root) || findings.isTooWide(root)) return;
    this.seen.add(root);
    if (linkStatus(join(root, "pyvenv.cfg"))) this.addBasePython(root);
    if (findings.has(root)) return;
    const kinds = Object.entries(KINDS).filter(([marker]) => linkStatus(join(root, marker)));
    // Someone's own `bin` may hold a token beside the scripts, so its programs are granted one by one.
    const takesBin = kinds.length > 0 || isPython(root);
    for (const { name, path } of listFolder(root)) {
      const isWanted = CODE.test(name) || kinds.some(([, parts]) => parts.test(name));
      if (isWanted && takesBin) findings.add(path, this.group, why);
      else if (isWanted && !isBin(path)) findings.addCode(path, this.group, why);
    }
    for (const file of CONDA_VARIABLES) findings.withhold(join(root, file));
  }

  /** `path` is the real path of a program. */
  addProgram(path: string, why: string): void {
    const { findings } = this;
    const packages = /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
    const folder = dirname(path);
    if (packages) findings.add(packages, this.group, why);
    else if (isBin(folder)) this.addRoot(dirname(folder), why);
    findings.add(path, this.group, why);
  }

  /**
   * A virtual environment usually lies in scratch, where a job can make its interpreter a link to anything.
   * So the link is followed only to what plainly is an installation of Python.
   */
  private addBasePython(environment: string): void {
    const root = dirname(dirname(realPath(join(environment, "bin/python"))));
    if (!this.findings.has(root) && isPython(root)) this.addRoot(root, "the Python of a virtual environment");
  }
}
