import { linkStatus } from "@/collectors/linux/origin";
import type { LoadedPolicy } from "@/collectors/plan/load-policy";
import { readPolicyFile } from "@/collectors/plan/policy-file";
import { JobHome } from "@/collectors/sandbox/home/job-home";
import { TEMPORARY_FOLDERS } from "@/collectors/sandbox/isolation/view";
import { harmlessEnvironment, passedEnvironment, withheldNames } from "@/collectors/sandbox/view/environment";
import { findScratch, survey } from "@/collectors/sandbox/view/host-facts";
import { withTilde } from "@/lib/events/describe";
import { messageOf, UserError } from "@/lib/node/system/errors";
import { tell } from "@/lib/node/system/output";
import { describeAccess } from "@/lib/policy/access";
import type { RunContext } from "@/lib/policy/context";
import { explain, PATH_ACTIONS, type Explanation, type PathAction } from "@/lib/policy/explain/explain";
import { WrittenPolicy } from "@/lib/policy/parse/written-policy";
import { isPattern } from "@/lib/policy/path-pattern";
import { visible } from "@/lib/text/visible";
import { localConfig } from "./local-config";
import { localQuestion } from "./local-question";

const ACCESS_WORDS = { write: "Read and write", read: "Read", none: "No access" };
const LINE_WIDTH = 100;

/** `POST https://…` is one question, also when it was typed without quotes. */
function withMethodsJoined(words: string[]): string[] {
  const isMethodAt = (index: number): boolean =>
    /^[A-Z]{3,7} https?:/.test(words.slice(index, index + 2).join(" ")) && !words[index]?.includes(" ");
  return words.flatMap((word, index) => {
    if (index > 0 && isMethodAt(index - 1)) return `${words[index - 1]} ${word}`;
    return isMethodAt(index) ? [] : word;
  });
}

export interface ExplainFlags extends Partial<Record<PathAction, boolean>> {
  policy?: string;
  scratch?: string;
  analysisId?: string;
  offline?: boolean;
  json?: boolean;
}

/** What `policy explain` prints. The policy is loaded, and the machine surveyed, as for a run. */
export async function explainTargets(given: string[], flags: ExplainFlags): Promise<string> {
  const leadsWithPolicy = flags.policy === undefined && given.length > 1 && isPolicyFile(given[0] ?? "");
  const targets = leadsWithPolicy ? given.slice(1) : given;
  if (leadsWithPolicy) tell(`Taking ${given[0]} as the policy.`);

  const runConfig = await localConfig(leadsWithPolicy ? given[0] : flags.policy, flags);
  const loaded = runConfig.policy;
  const scratch = findScratch(flags.scratch);
  if (!scratch)
    tell("No job may have this folder as its scratch folder, so there is none. Pass --scratch DIR.");
  const hostFacts = survey(loaded.policy, {
    scratch: scratch ?? "/nonexistent",
    jobHome: scratch && JobHome.of(scratch, loaded.policy.environment.agent).path,
    job: { command: [], variables: process.env },
    sealed: loaded.file ? [loaded.file] : [],
    consoleUrl: runConfig.link?.config.url,
  });
  // Where this command's own output goes says nothing about a job's.
  const context = { ...hostFacts.context, stdio: [] };

  if (targets.length === 0) return describeView(loaded, context, flags.json);

  const written = new WrittenPolicy(loaded.record.yaml);
  const action = PATH_ACTIONS.find((each) => flags[each]);
  const answers: (Explanation & { asked: string })[] = withMethodsJoined(targets).flatMap((asked) => {
    const question = localQuestion(asked, action, hostFacts);
    return explain(written, question, context, loaded.policy.exceptions).map((answer) => ({
      asked,
      ...answer,
    }));
  });
  if (flags.json) return `${JSON.stringify({ policy: loaded.record.name, answers }, null, 2)}\n`;
  return answers.map(({ sentence }) => `${sentence}\n`).join("");
}

/** Answers `policy explain` without a target, by listing all that a job started here would see. */
function describeView({ policy, record }: LoadedPolicy, context: RunContext, asJson?: boolean): string {
  const privateTemporary = { folders: TEMPORARY_FOLDERS, shared: [] };
  // Most of what the presets name is not on any one machine.
  const isThere = (path: string): boolean =>
    (isPattern(path) ? context.matches?.[path] : linkStatus(path)) !== undefined;
  const access = describeAccess(policy, { ...context, privateTemporary }).map((entry) =>
    entry.access === "write" ? entry : { ...entry, paths: entry.paths.filter(isThere) },
  );
  const withheld = withheldNames({ ...harmlessEnvironment(), ...passedEnvironment(policy.environment.pass) });
  if (asJson)
    return `${JSON.stringify({ policy: record.name, access, withheld_variables: withheld }, null, 2)}\n`;
  const paragraphs = access.map(
    ({ access: kind, why, paths }) =>
      [`${ACCESS_WORDS[kind]}: ${why}`, paths.map((path) => withTilde(path, context.home))] as const,
  );
  return [...paragraphs, ["Variables that the job would not get", withheld] as const]
    .filter(([, names]) => names.length > 0)
    .map(([title, names]) => `${title}\n${wrapped(names.map(visible))}\n`)
    .join("");
}

function wrapped(names: string[]): string {
  const lines = [""];
  for (const name of names) {
    if (lines[0] && `${lines.at(-1)}  ${name}`.length > LINE_WIDTH) lines.push("");
    lines[lines.length - 1] += `  ${name}`;
  }
  return lines.join("\n");
}

/** A YAML file that is no valid policy could be a target or a policy with a typo, and a guess would mislead. */
function isPolicyFile(path: string): boolean {
  if (!/\.ya?ml$/i.test(path)) return false;
  try {
    readPolicyFile(path);
    return true;
  } catch (error) {
    throw new UserError(`${messageOf(error)}\nIf ${path} is a target and not the policy, pass --policy too.`);
  }
}
