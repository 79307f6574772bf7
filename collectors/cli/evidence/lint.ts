import { relative } from "node:path";
import type { LoadedPolicy } from "@/collectors/plan/load-policy";
import { sha256 } from "@/lib/evidence/canonical";
import { COVERAGE_RULE, lintProfile, type LintFinding } from "@/lib/evidence/lint";
import { sarifLog } from "@/lib/evidence/sarif";
import { VERSION } from "@/lib/node/system/version";
import { WrittenPolicy } from "@/lib/policy/parse/written-policy";
import { counted } from "@/lib/text/counted";
import { localConfig } from "../policy/local-config";
import { asJson, said, type Answer } from "./answer";
import { readProfile } from "./read";

export interface LintFlags {
  policy?: string;
  offline?: boolean;
  format: "text" | "json" | "sarif";
}

export async function lintEvidence(file: string, { policy, offline, format }: LintFlags): Promise<Answer> {
  const profile = await readProfile(file);
  const loaded = (await localConfig(policy, { offline, analysisId: profile.run.analysis_id })).policy;
  const { name, hash } = loaded.record;
  const findings = lintProfile(profile, loaded.policy);
  const serious = findings.filter(({ level }) => level !== "note");
  const passes = serious.length === 0;
  if (format === "json") return asJson(passes, { profile: profile.run_id, policy: { name, hash }, findings });
  if (format === "sarif") return asJson(passes, sarifOf(findings, file, loaded));

  const notes = findings.length - serious.length;
  const aside = notes > 0 ? `, beside ${counted(notes, "routine note")}` : "";
  const other =
    policy === undefined && hash !== profile.content.policy_hash
      ? " The run had another: pass --policy."
      : "";
  return said(
    passes,
    ...serious.map(({ level, message }) => `${level}: ${message}`),
    `${passes ? "No finding" : counted(serious.length, "finding")} under policy ${name}${aside}.${other}`,
  );
}

/** A finding points at the policy's line that denies it, where a file has one, and otherwise at the profile. */
function sarifOf(findings: LintFinding[], profileFile: string, { file, record }: LoadedPolicy): object {
  const written = new WrittenPolicy(record.yaml);
  const results = findings.map(({ rule, entry = "", level, message, target }) => {
    const origin = written.originOf(rule, entry);
    const [path, line] = file && origin?.in === "file" ? [file, origin.line] : [profileFile, 1];
    return {
      ruleId: rule,
      level,
      message,
      file: relative(".", path),
      line,
      fingerprint: sha256(`${rule} ${target}`),
    };
  });
  return sarifLog(
    VERSION,
    results,
    (id) => (id === COVERAGE_RULE ? "The run was not fully observed" : `Denied by ${id}`),
    "Change the job, or allow the attempt in its policy. `sandbox-audit policy explain` names the rule that decides.",
  );
}
