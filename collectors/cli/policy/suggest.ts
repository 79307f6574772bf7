import { readConsoleConfig } from "@/collectors/delivery/config";
import { requestConsole, unexpectedReply } from "@/collectors/delivery/request";
import { contextOfProfile, judgeableEvents } from "@/lib/evidence/profile-events";
import { describeBlindness } from "@/lib/evidence/words";
import { UserError } from "@/lib/node/system/errors";
import { tell } from "@/lib/node/system/output";
import { contextOfRun } from "@/lib/policy/recorded/recorded";
import { Learner, type ObservedEvent, type Suggestion } from "@/lib/policy/suggest/learn";
import { openEvidence, profileOf } from "../evidence/read";
import { readAuditLog } from "./audit-log";

export interface SuggestFlags {
  analysisId?: string;
  run?: string;
  grant?: string[];
  json?: boolean;
}

const CONSOLE_TIMEOUT_MS = 120_000;

/** What `policy suggest` prints. */
export async function suggestPolicy(
  files: string[],
  { analysisId, run, grant = [], json }: SuggestFlags,
): Promise<string> {
  const id = analysisId ?? run;
  if ((id === undefined) === (files.length === 0)) {
    throw new UserError(
      "Give the files that run --profile or --audit-log wrote, or else --analysis-id ID or --run ID.",
    );
  }
  const suggestion =
    id === undefined
      ? await learnFromFiles(files, grant)
      : await askConsole(
          `/api/senate/${run === undefined ? "analyses" : "runs"}/${encodeURIComponent(id)}/suggestion?${new URLSearchParams(grant.map((choice) => ["grant", choice]))}`,
        );
  if (json) return `${JSON.stringify(suggestion, null, 2)}\n`;
  if (suggestion.left_out.length > 0)
    tell("The policy does not allow all that was tried. Its first lines list the rest.");
  const denied = suggestion.denied.find(({ granted }) => !granted);
  if (denied)
    tell(
      `What was denied stays denied. To allow one, pass --grant KIND:TARGET, such as --grant ${denied.kind}:${denied.target}`,
    );
  return suggestion.yaml;
}

async function learnFromFiles(files: string[], grants: string[]): Promise<Suggestion> {
  const learner = new Learner(grants);
  for (const file of files) {
    const evidence = await openEvidence(file);
    if (evidence.format !== "other") {
      const profile = await profileOf(file, evidence);
      if (describeBlindness(profile)) learner.note("A run was not fully observed.");
      judgeableEvents(profile).forEach(learner.startRun(contextOfProfile(profile)));
      continue;
    }
    let observe: ((event: ObservedEvent) => void) | undefined;
    for await (const { run, event } of readAuditLog(file, evidence.lines)) {
      if (run) observe = learner.startRun(contextOfRun(run));
      observe?.(event);
    }
  }
  return learner.suggest();
}

async function askConsole(path: string): Promise<Suggestion> {
  const config = readConsoleConfig();
  if (!config)
    throw new UserError("No console is configured. Set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.");
  const reply = await requestConsole(config, { path, timeoutMs: CONSOLE_TIMEOUT_MS });
  if (reply.status === 403) {
    throw new UserError(
      "A collector's token may not read runs. Set SANDBOX_AUDIT_TOKEN to a reader's token.",
    );
  }
  const { yaml, left_out } = reply.json;
  if (reply.status !== 200 || typeof yaml !== "string" || !Array.isArray(left_out))
    throw unexpectedReply(config, reply);
  return reply.json as unknown as Suggestion;
}
