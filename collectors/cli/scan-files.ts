import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { sha256 } from "@/lib/evidence/canonical";
import { sarifLog } from "@/lib/evidence/sarif";
import { UserError, whyUnreadable } from "@/lib/node/system/errors";
import { clearProgress, showProgress } from "@/lib/node/system/progress";
import { VERSION } from "@/lib/node/system/version";
import { counted } from "@/lib/text/counted";
import {
  isError,
  placeOf,
  TITLES,
  type ScanFinding,
  type ScanFindingType,
  type ScanLanguage,
} from "../addons/scan/finding";
import { localScanner } from "../addons/scan/local-scanner";
import { decodeSource, languageOf, MAX_SOURCE_BYTES, notScanned } from "../addons/scan/source-file";
import { readBytes } from "../linux/small-file";
import { asJson, said, type Answer } from "./evidence/answer";
import { localConfig } from "./policy/local-config";

export interface ScanFlags {
  policy?: string;
  scratch?: string;
  offline?: boolean;
  language?: ScanLanguage;
  json?: boolean;
  format: "text" | "json" | "sarif";
}

type Located = ScanFinding & { file: string };

const HEADER_BYTES = 256;
const NOT_THE_PROJECTS = /^(?:\.git|\.venv|node_modules|site-packages|__pycache__|\.ipynb_checkpoints)$/;

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UserError(`${path} ${whyUnreadable(error)}.`);
  }
}

/** Links to folders are not followed. */
function sourcesIn(folder: string): string[] {
  const entries = reading(folder, () => readdirSync(folder, { withFileTypes: true }));
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return NOT_THE_PROJECTS.test(entry.name) ? [] : sourcesIn(path);
      const isFile =
        entry.isFile() || reading(path, () => statSync(path, { throwIfNoEntry: false })?.isFile());
      return isFile && languageOf(path, reading(path, () => readBytes(path, HEADER_BYTES)).toString())
        ? path
        : [];
    });
}

function expand(path: string): string[] {
  if (path === "-" || !reading(path, () => statSync(path)).isDirectory()) return [path];
  const files = sourcesIn(path);
  if (files.length === 0) throw new UserError(`${path} holds no Python, Bash, Go or notebook file.`);
  return files;
}

export async function scanFiles(paths: string[], flags: ScanFlags): Promise<Answer> {
  const files = [...new Set(paths.flatMap(expand))];
  const { policy } = (await localConfig(flags.policy, { offline: flags.offline })).policy;
  const scan = await localScanner(policy, flags.scratch);
  const findingsIn = (file: string): ScanFinding[] => {
    const source = decodeSource(reading(file, () => readBytes(file === "-" ? 0 : file, MAX_SOURCE_BYTES)));
    if ("fault" in source) return [notScanned(source.fault)];
    const language = flags.language ?? languageOf(file, source.text);
    if (language) return scan(source.text, language);
    throw new UserError(
      `Neither the name of ${file} nor a #! line says that it is Python, Bash or Go. Pass --language.`,
    );
  };
  let findings: Located[];
  try {
    findings = files.flatMap((file, done) => {
      showProgress(`Scanning: ${done} of ${counted(files.length, "file")}`);
      return findingsIn(file).map((finding) => ({ file, ...finding }));
    });
  } finally {
    clearProgress();
  }

  const errors = findings.filter(isError).length;
  const warnings = findings.length - errors;
  const passes = errors === 0;
  if (flags.json || flags.format === "json")
    return asJson(passes, { files: files.length, errors, warnings, findings });
  if (flags.format === "sarif") return asJson(passes, sarifOf(findings));
  const lines = findings.flatMap((finding) => [
    `${placeOf(finding.file, finding)}: ${finding.level}: ${finding.reason} [${finding.type}]`,
    ...(finding.excerpt ? [`    ${finding.excerpt}`] : []),
  ]);
  const tally =
    findings.length > 0 ? `${counted(errors, "error")} and ${counted(warnings, "warning")}` : "No finding";
  return said(passes, ...lines, `${tally} in ${counted(files.length, "file")}.`);
}

function sarifOf(findings: Located[]): object {
  const repeats = new Map<string, number>();
  const results = findings.map(({ file, type, level, line, cell, reason, excerpt }) => {
    const path = relative(".", file).startsWith("..") ? file : relative(".", file);
    // Without the line, so that a finding stays the same when code above it changes.
    const identity = `${path} ${type} ${excerpt}`;
    repeats.set(identity, (repeats.get(identity) ?? 0) + 1);
    return {
      ruleId: type,
      level,
      message: [cell && `Cell ${cell}, line ${line}:`, reason, excerpt && `Code: ${excerpt}`]
        .filter(Boolean)
        .join(" "),
      file: path,
      line: cell ? 1 : line,
      fingerprint: sha256(`${identity} ${repeats.get(identity)}`),
    };
  });
  return sarifLog(
    VERSION,
    results,
    (id) => TITLES[id as ScanFindingType],
    "Check that the code is meant to do this. An error keeps `sandbox-audit run --verify` from starting the job.",
  );
}
