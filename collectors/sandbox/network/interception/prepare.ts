import { createRequire } from "node:module";
import { builtFile } from "@/collectors/linux/built-files";
import type { Degradation, EventRecorder } from "@/collectors/recorder/event-recorder";
import { keepOutOfRecords } from "@/collectors/recorder/sanitise";
import type { Environment } from "@/collectors/sandbox/view/environment";
import type { Policy } from "@/lib/policy/resolve";
import { Interception } from "./interception";
import { makeSecret, type Secret } from "./secrets";
import { readAuthorities, trustVariables } from "./trust";

interface Job {
  runId: string;
  policy: Policy;
  /** Both are changed in place. */
  environment: Environment;
  command: string[];
  /** What `--env` gave. */
  given: Environment;
  /** Undefined for a job that is not confined. */
  privateFolder: string | undefined;
  hasProxy: boolean;
  notice(line: string): void;
}

export interface PreparedInterception {
  gaps: Degradation[];
  start?(recorder: EventRecorder): Interception;
}

function readSecrets({ policy, given, notice }: Job): Secret[] {
  return [...new Set(policy.credentials.map(({ env }) => env))].flatMap((env) => {
    const hosts = policy.credentials.flatMap((each) => (each.env === env ? each.hosts : []));
    const secret = makeSecret({ env, hosts }, given[env] ?? process.env[env]);
    if (!secret) notice(`${env} is not set, so the job runs without that credential.`);
    return secret ?? [];
  });
}

function putPlaceholder({ environment, command }: Job, { env, value, placeholder }: Secret): void {
  for (const [name, text] of Object.entries(environment))
    environment[name] = text.replaceAll(value, placeholder);
  environment[env] = placeholder;
  command.forEach((word, index) => (command[index] = word.replaceAll(value, placeholder)));
  // Any process can read another's command line. Setting the title overwrites it.
  if (process.argv.some((word) => word.includes(value))) process.title = "sandbox-audit run";
}

/** Takes the policy's credentials out of what the job starts with, and has the job trust the run's authority. */
export async function prepareInterception(job: Job): Promise<PreparedInterception> {
  const { environment, privateFolder } = job;
  const secrets = readSecrets(job);
  for (const { value } of secrets) keepOutOfRecords(value);
  if (privateFolder !== undefined) for (const secret of secrets) putPlaceholder(job, secret);
  if (privateFolder === undefined || !job.hasProxy) {
    const keys =
      privateFolder === undefined ? "the job has the real value of each credential" : "no credential works";
    const message = `This run has no proxy, so no request is judged${secrets.length > 0 ? `, and ${keys}` : ""}.`;
    return { gaps: [{ id: "no_interception", message }] };
  }
  const file = builtFile("authority.js");
  const { makeAuthority } = createRequire(file)(file) as typeof import("./authority");
  const authority = await makeAuthority(job.runId);
  const authorities = readAuthorities({ ...process.env, ...job.given });
  Object.assign(environment, trustVariables(privateFolder, authority.certificate, authorities, environment));
  return { gaps: [], start: (recorder) => new Interception(recorder, authority, authorities, secrets) };
}
