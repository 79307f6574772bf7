import { readdirSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { readBytes } from "@/collectors/linux/small-file";
import { messageOf } from "@/lib/node/system/errors";
import type { FileScan } from "./file-scan";
import type { ScanFinding, ScanLanguage } from "./finding";
import type { Reference } from "./site";
import { decodeSource, languageOf, MAX_SOURCE_BYTES, notScanned } from "./source-file";
import { isKnown, TEMPORARY } from "./values";

const MAX_FILES = 200;
const HEADER_BYTES = 256;
const COMMAND_LINE = "command line";

export interface Verification {
  /** The command line comes first. `isShared` says that the file has a second name, which the job may be denied. */
  scanned: { file: string; isShared: boolean; findings: ScanFinding[] }[];
  /** Code that will run unscanned, each as the subject of a sentence. */
  gaps: string[];
}

interface HostFacts {
  newScan(folder: string): FileScan;
  mayRead(realPath: string): boolean;
  folder: string;
}

/** Where a reference was found. */
interface Origin {
  /** Where Python looks first for an import. */
  importRoot: string;
  /** The folder of the file that holds it. */
  beside: string;
  isCommandLine: boolean;
}

class CommandVerifier implements Verification {
  readonly scanned: Verification["scanned"] = [];
  readonly gaps: string[] = [];
  private readonly seen = new Set<string>();

  constructor(private readonly around: HostFacts) {}

  verify(command: string[]): void {
    const { folder } = this.around;
    const scan = this.around.newScan(folder).command(command);
    this.scanned.push({ file: COMMAND_LINE, isShared: false, findings: scan.findings });
    const origin = { importRoot: folder, beside: folder, isCommandLine: !scan.hasParsed };
    for (const reference of scan.references) this.follow(reference, origin);
    if (!scan.hasParsed && this.scanned.length === 1 && this.gaps.length === 0) this.gaps.push("the command");
  }

  private follow(reference: Reference, origin: Origin): void {
    if (reference.to === "unscannable") this.gaps.push(reference.what);
    else if (reference.to === "module") this.module(reference.name, reference.isRun, origin);
    else if (reference.to === "script") this.script(reference.path, reference.language, origin);
    else if (origin.isCommandLine) this.gaps.push(`the program ${reference.name}`);
  }

  private module(name: string, isRun: boolean, origin: Origin): void {
    const dots = /^\.*/.exec(name)?.[0].length ?? 0;
    let path = dots > 0 ? join(origin.beside, "../".repeat(dots - 1)) : origin.importRoot;
    if (isRun) path = this.around.folder;
    const files = dots > 0 ? [join(path, "__init__.py")] : [];
    for (const step of name.slice(dots).split(".").filter(Boolean)) {
      path = join(path, step);
      files.push(`${path}.py`, join(path, "__init__.py"));
    }
    if (isRun) files.push(join(path, "__main__.py"));
    const own = files.filter((file) => linkStatus(realPath(file))?.isFile());
    if (isRun && own.length === 0)
      this.gaps.push(origin.isCommandLine ? `the installed module ${name}` : "an installed module");
    for (const file of own) this.file(file, "python", isRun ? this.around.folder : origin.importRoot);
  }

  private script(path: string, language: ScanLanguage | undefined, origin: Origin): void {
    const isNamed = isAbsolute(path) && isKnown(path) && !path.startsWith(TEMPORARY);
    const status = isNamed ? linkStatus(realPath(path)) : undefined;
    if (!status) {
      // A path that a script gives may hold the value of a secret.
      this.gaps.push(
        origin.isCommandLine
          ? `${this.shown(path)}, which does not exist`
          : "a script that is only named or made at run time",
      );
    } else if (status.isDirectory() && language === "go" && this.around.mayRead(realPath(path))) {
      const names = readdirSync(path).filter((name) => /(?<!_test)\.go$/.test(name));
      for (const name of names.sort()) this.file(join(path, name), language);
    } else if (status.isDirectory() && language === "python") this.file(join(path, "__main__.py"), language);
    else
      this.file(
        path,
        path.endsWith(".ipynb") && language === "python" ? "notebook" : language,
        undefined,
        origin,
      );
  }

  private file(named: string, given: ScanLanguage | undefined, importRoot?: string, origin?: Origin): void {
    const path = realPath(named);
    const key = `${given} ${path}`;
    if (this.seen.has(key)) return;
    this.seen.add(key);
    const file = this.shown(named);
    const status = linkStatus(path);
    const skip = (why: string): void => void this.gaps.push(`${file}, which ${why}`);
    // What /proc shows the collector is not what it shows the job.
    if (!status?.isFile() || path.startsWith("/proc/")) return skip("is not a regular file");
    if (!this.around.mayRead(path)) return skip("the job may not read");
    if (this.scanned.length > MAX_FILES) return void this.gaps.push(`the files after the first ${MAX_FILES}`);

    let language, source;
    try {
      const header = readBytes(path, HEADER_BYTES).toString();
      // A shell runs a text with no `#!` line itself, whatever its name.
      const isPlainText = !header.startsWith("#!") && !header.includes("\0");
      language = given ?? languageOf(named, header) ?? (isPlainText ? "bash" : undefined);
      if (!language && header.includes("\0") && !origin?.isCommandLine) return;
      if (!language) return skip("is not Python, Bash or Go");
      source = decodeSource(readBytes(path, MAX_SOURCE_BYTES));
    } catch (error) {
      return skip(`cannot be read (${messageOf(error)})`);
    }
    const scan =
      "text" in source ? this.around.newScan(this.around.folder).file(source.text, language) : undefined;
    const findings = "fault" in source ? [notScanned(source.fault)] : (scan?.findings ?? []);
    this.scanned.push({ file, isShared: status.nlink > 1, findings });
    const beside = dirname(path);
    for (const reference of scan?.references ?? []) {
      this.follow(reference, { importRoot: importRoot ?? beside, beside, isCommandLine: false });
    }
  }

  private shown(path: string): string {
    const near = relative(this.around.folder, path);
    return near.startsWith("..") ? path : near;
  }
}

/** Scans a command line, the scripts that it names, and the scripts and local modules that those name. */
export function verifyCommand(command: string[], around: HostFacts): Verification {
  const verifier = new CommandVerifier(around);
  verifier.verify(command);
  return { scanned: verifier.scanned, gaps: [...new Set(verifier.gaps)] };
}
