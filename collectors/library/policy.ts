import type { Severity } from "@/lib/events/types";
import type { PolicyDocument, PresetName } from "@/lib/policy/document";
import {
  explain,
  parseQuestion,
  PATH_ACTIONS,
  QuestionError,
  type Question,
} from "@/lib/policy/explain/explain";
import { presetYaml } from "@/lib/policy/names";
import { quoted } from "@/lib/policy/parse/error";
import { WrittenPolicy } from "@/lib/policy/parse/written-policy";
import { resolvePolicy } from "@/lib/policy/resolve";
import { localQuestion } from "../cli/policy/local-question";
import { findScratch, survey, type HostFacts } from "../sandbox/view/host-facts";

export type PolicyAction = "read" | "write" | "list" | "exec" | "connect";

export interface JudgeOptions {
  /** The job's scratch folder, which must exist. Default: the current folder, unless that is `/` or HOME. */
  scratch?: string;
}

export interface PolicyVerdict {
  /** The real path, the socket, or `host:port`. */
  target: string;
  allowed: boolean;
  severity: Severity;
  /** The attempt would stop the job and quarantine its analysis. */
  quarantines: boolean;
  /** The attempt would wait for a reviewer, who could allow it. */
  asks?: boolean;
  /** The policy key that decided, or the name of a built-in rule. */
  rule: string;
  /** The value under that key which matched. */
  entry?: string;
  /** The decision and its reason, in words that are safe to show. */
  sentence: string;
}

export interface ParsedPolicy {
  readonly yaml: string;
  /** What the text itself says, in normal form, without its preset. */
  readonly document: PolicyDocument;
  /**
   * What a job on this machine would be told now. Links are followed; no name is looked up, and no console is
   * asked for exceptions. `target` is a path or, for `connect`, a host, `host:port`, a URL, `POST URL` or `unix:PATH`.
   * Throws a `QuestionError` if it is none of those.
   */
  judge(action: PolicyAction, target: string, options?: JudgeOptions): PolicyVerdict;
}

/** Throws a `PolicyError` with each fault's line and cause. */
export function parsePolicy(yaml: string): ParsedPolicy {
  if (typeof yaml !== "string") throw new TypeError('A policy is text. Read its file with "utf8".');
  const written = new WrittenPolicy(yaml);
  return {
    yaml,
    document: structuredClone(written.document),
    judge: (action, target, options = {}) => judge(written, action, target, options),
  };
}

/** A preset as it is built in, whatever a console has saved under its name. */
export function presetPolicy(name: PresetName): ParsedPolicy {
  return parsePolicy(presetYaml(name));
}

function judge(
  written: WrittenPolicy,
  action: PolicyAction,
  asked: string,
  options: JudgeOptions,
): PolicyVerdict {
  const scratch = findScratch(options.scratch) ?? "/nonexistent";
  const hostFacts = survey(resolvePolicy(written.document), {
    scratch,
    sealed: [],
    job: { command: [], variables: process.env },
  });
  // Where the host's own output goes says nothing about a job's.
  const context = { ...hostFacts.context, stdio: [] };
  const [answer] = explain(written, questionFor(action, asked, hostFacts), context);
  if (!answer) throw new Error(`There is no verdict on ${quoted(asked)}.`);
  const { target, allowed, severity, quarantines, asks, rule, entry, sentence } = answer;
  return { target, allowed, severity, quarantines, asks, rule, entry, sentence };
}

function questionFor(action: PolicyAction, target: string, hostFacts: HostFacts): Question {
  if (action !== "connect") {
    if (PATH_ACTIONS.includes(action)) return localQuestion(target, action, hostFacts);
    throw new QuestionError(
      `The action ${quoted(String(action))} is not ${PATH_ACTIONS.join(", ")} or connect.`,
    );
  }
  const question = parseQuestion(target);
  if (question.about === "path") {
    throw new QuestionError(`${quoted(target)} is not a host. For a socket, write unix:PATH.`);
  }
  return question.about === "socket" ? localQuestion(target, undefined, hostFacts) : question;
}
