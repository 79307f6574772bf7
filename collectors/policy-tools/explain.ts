import { explain, PATH_ACTIONS, type Explanation, type PathAction } from "@/lib/policy/explain";
import { WrittenPolicy } from "@/lib/policy/written-policy";
import { messageOf, UserError } from "../errors";
import { tell } from "../output";
import { readPolicyFile } from "../policy-file";
import { findScratch, survey } from "../run/run-context";
import { localQuestion } from "./local-question";
import { termsFor } from "./terms-for";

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

  const terms = await termsFor(leadsWithPolicy ? given[0] : flags.policy, flags);
  const loaded = terms.policy;
  const scratch = findScratch(flags.scratch);
  if (!scratch)
    tell("No job may have this folder as its scratch folder, so there is none. Pass --scratch DIR.");
  const surroundings = survey(loaded.policy, {
    scratch: scratch ?? "/nonexistent",
    sealed: loaded.file ? [loaded.file] : [],
    consoleUrl: terms.link?.config.url,
  });
  // Where this command's own output goes says nothing about a job's.
  const context = { ...surroundings.context, stdio: [] };

  const written = new WrittenPolicy(loaded.record.yaml);
  const action = PATH_ACTIONS.find((each) => flags[each]);
  const answers: (Explanation & { asked: string })[] = targets.flatMap((asked) => {
    const question = localQuestion(asked, action, surroundings);
    return explain(written, question, context, loaded.policy.exceptions).map((answer) => ({
      asked,
      ...answer,
    }));
  });
  if (flags.json) return `${JSON.stringify({ policy: loaded.record.name, answers }, null, 2)}\n`;
  return answers.map(({ sentence }) => `${sentence}\n`).join("");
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
